package workers

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"pawl/domain/notice"
	"pawl/formats/webhook"
	"pawl/handlers"
)

// courier follows no redirect, which would take a signed notice to an address that no admin chose.
var courier = &http.Client{Timeout: notice.Patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// deliver makes the tries that a notice owes, all at once. One whose outcome is lost is made again, with the same id.
func (w *Worker) deliver(s shift, call handlers.Call, id string) error {
	parcels, err := handlers.ClaimDeliveries.Do(s.stop, w.service, call, new(handlers.JobID(id)))
	if err != nil {
		return err
	}
	var tries sync.WaitGroup
	failures := make([]error, len(parcels))
	for i, parcel := range parcels {
		tries.Go(func() {
			parcel.Trouble, parcel.Final = post(s.ctx, id, parcel)
			_, failures[i] = handlers.RecordDelivery.Do(s.ctx, w.service, call, &handlers.DeliveryOutcome{Notice: id, Outcome: parcel.Outcome})
		})
	}
	tries.Wait()
	return errors.Join(failures...)
}

// post sends a parcel, and says why the receiver did not take it.
func post(ctx context.Context, id string, parcel handlers.Parcel) (trouble string, final bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, parcel.URL, bytes.NewReader(parcel.Body))
	if err != nil {
		return "its URL cannot be requested", true
	}
	request.Header = webhook.Header(parcel.Secret, id, time.Now(), parcel.Body) // the receiver compares it with the real time
	response, err := courier.Do(request)
	if err != nil {
		return whyUnreached(err), false
	}
	defer response.Body.Close()
	switch response.StatusCode / 100 {
	case 2:
		return "", false
	case 3:
		return fmt.Sprintf("the receiver answered %d, and redirects are not followed", response.StatusCode), false
	}
	return fmt.Sprintf("the receiver answered %d", response.StatusCode), response.StatusCode == http.StatusGone
}

// whyUnreached names a cause without the error's own text, which holds the URL.
func whyUnreached(err error) string {
	if _, is := errors.AsType[*net.DNSError](err); is {
		return "the receiver's host name could not be resolved"
	}
	if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return "the receiver's certificate is not trusted"
	}
	if errno, is := errors.AsType[syscall.Errno](err); is {
		return "the connection failed: " + errno.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("the receiver did not answer within %s", notice.Patience)
	}
	return "the connection ended without an HTTP answer"
}

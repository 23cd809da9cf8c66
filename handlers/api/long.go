package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"go.uber.org/zap"

	"pawl/handlers"
)

// writeLong sends a document as it is made. A failure comes too late for a
// status, so it breaks the connection, and half a body cannot pass for a whole one.
func (s *server) writeLong(w http.ResponseWriter, r *http.Request, document *handlers.Document) {
	w.Header().Set("Content-Type", document.ContentType)
	w.Header().Set("Cache-Control", "no-store")
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Time{})
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // a connection without deadlines has none to clear
	err := document.Write(writerFunc(func(data []byte) (int, error) {
		if _, err := s.service.Authenticate(bearer(r)); err != nil { // revoking ends it
			return 0, err
		}
		_ = control.SetWriteDeadline(time.Now().Add(stalledReader))
		return w.Write(data)
	}))
	if err != nil {
		s.log.Warn("a download was cut short", zap.String("path", r.URL.Path), zap.Error(err))
		panic(http.ErrAbortHandler)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// Download is Call for a document that is too long to hold. The caller closes it.
func Download[In any](ctx context.Context, c Client, op *handlers.Operation[In, handlers.Document], in In) (io.ReadCloser, error) {
	response, err := c.send(ctx, &op.Spec, in, "*/*")
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

package api

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"pawl/handlers"
	"pawl/projections"
)

const eventStream = "text/event-stream"

const (
	// heartbeat keeps proxies from closing a quiet stream, and is how soon an expired key ends one.
	heartbeat = 15 * time.Second
	// A reader that takes nothing for this long is dropped. It can resume.
	stalledReader = 30 * time.Second
)

// stream sends events as they happen. Each reader pages through the read model
// at its own pace, so a slow one holds up nobody and nothing is buffered for it.
func (s *server) stream(w http.ResponseWriter, r *http.Request, query handlers.EventQuery) error {
	query.After, query.Limit, query.Newest = cmp.Or(r.Header.Get("Last-Event-ID"), query.After), 0, false
	control, out := http.NewResponseController(w), bufio.NewWriter(w)
	quiet := time.NewTicker(heartbeat)
	defer quiet.Stop()
	for started := false; ; started = true {
		changed := s.service.Decisions.Changed()
		page, err := s.readEvents(r, &query)
		if err != nil {
			if started {
				return nil // the reader learns why when it reconnects
			}
			return err
		}
		if !started {
			w.Header().Set("Content-Type", eventStream)
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Accel-Buffering", "no")
			_ = control.SetReadDeadline(time.Time{})
		}
		_ = control.SetWriteDeadline(time.Now().Add(stalledReader))
		for _, event := range page.Items {
			query.After = strconv.FormatUint(event.Position, 10)
			_, _ = fmt.Fprintf(out, "id: %s\ndata: %s\n\n", query.After, event.JSON) // Flush reports the error
		}
		if out.Flush() != nil || control.Flush() != nil {
			return nil
		}
		if page.Next != nil {
			query.After = *page.Next
			continue
		}
		select {
		case <-changed:
		case <-quiet.C:
			_, _ = out.WriteString(": alive\n\n")
		case <-r.Context().Done():
			return nil
		case <-s.closing:
			return nil
		}
	}
}

// readEvents checks the caller's rights before and after reading, so that nothing which follows a change to them gets out.
func (s *server) readEvents(r *http.Request, query *handlers.EventQuery) (page handlers.Page[projections.Event], err error) {
	call, err := s.service.Authenticate(bearer(r))
	for settled := false; err == nil && !settled; {
		before := call.Caller
		if page, err = handlers.ListEvents.Do(r.Context(), s.service, call, query); err == nil {
			call, err = s.service.Authenticate(bearer(r))
		}
		settled = reflect.DeepEqual(call.Caller, before)
	}
	return page, err
}

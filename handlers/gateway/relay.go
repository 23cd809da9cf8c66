package gateway

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pawl/domain"
	"pawl/llm"
)

const (
	// maxReply limits a plain reply, and each line of a stream.
	maxReply = 64 << 20
	// A caller that takes nothing for this long has hung up.
	stalledCaller = 30 * time.Second
)

// relay passes a response on. The run is stored before the caller sees the end, so it can be rated at once.
func (x *exchange) relay(response *http.Response) error {
	x.answer.billed = response.StatusCode/100 == 2
	if x.answer.billed && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		x.stream(response)
		return nil
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), maxReply)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(nil, response.Body, maxReply)); err != nil {
		x.record()
		return domain.Upstream.Errorf(llm.CodeInterrupted, "the model's reply did not arrive whole, or not in time")
	}
	if x.answer.billed {
		x.answer.take(body.Bytes())
		x.answer.ended = true
	}
	x.record()
	x.w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	x.begin(response)
	_, _ = x.w.Write(body.Bytes()) // a caller who has gone needs no answer
	return nil
}

// begin passes on the status, and the headers that SDKs act on. The rest, such as cookies, concern the provider's account.
func (x *exchange) begin(response *http.Response) {
	for name, values := range response.Header {
		if name == "Content-Type" || name == "X-Request-Id" || name == "X-Should-Retry" ||
			strings.HasPrefix(name, "Retry-After") || strings.HasPrefix(name, "X-Ratelimit-") {
			x.w.Header()[name] = values
		}
	}
	x.w.WriteHeader(response.StatusCode)
}

func (x *exchange) stream(response *http.Response) {
	x.w.Header().Set("Cache-Control", "no-store")
	x.w.Header().Set("X-Accel-Buffering", "no")
	x.begin(response)
	chunks := flushingReader{response.Body, http.NewResponseController(x.w)}
	lines := bufio.NewScanner(chunks)
	lines.Buffer(nil, maxReply)
	lines.Split(wholeLines)
	for lines.Scan() {
		if data, found := bytes.CutPrefix(lines.Bytes(), []byte("data:")); found && !x.recorded {
			if data = bytes.TrimSpace(data); string(data) != "[DONE]" {
				x.answer.take(data)
			} else {
				x.answer.ended = true
				x.record()
			}
		}
		_, _ = x.w.Write(lines.Bytes()) // the next flush reports the error
	}
	if x.recorded {
		return
	}
	if x.record(); lines.Err() != nil {
		_ = chunks.caller.Flush()
		panic(http.ErrAbortHandler) // a tidy end would pass for a whole answer
	}
}

// flushingReader sends the caller all that it has been written, before it waits for more.
type flushingReader struct {
	provider io.Reader
	caller   *http.ResponseController
}

func (f flushingReader) Read(p []byte) (int, error) {
	if err := f.caller.Flush(); err != nil {
		return 0, err
	}
	n, err := f.provider.Read(p)
	_ = f.caller.SetWriteDeadline(time.Now().Add(stalledCaller))
	return n, err
}

// wholeLines is bufio.ScanLines with the line ends left on.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	n, _, err := bufio.ScanLines(data, atEOF)
	if n == 0 {
		return 0, nil, err
	}
	return n, data[:n], err
}

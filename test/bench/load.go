package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// wire is a request as it goes on the wire. The load shares the machine with the server, so it is kept cheap.
func wire(method, path string, body []byte) []byte {
	return fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", method, path, key, len(body), body)
}

func withHeaders(request []byte, headers ...string) []byte {
	return bytes.Replace(request, []byte("\r\n"), []byte("\r\nContent-Type: application/json\r\n"+strings.Join(append(headers, ""), "\r\n")), 1)
}

// load sends requests until next gives nil, and returns how many succeeded.
func (p *process) load(connections int, next func(n int) []byte) int {
	var taken, done atomic.Int64
	// connect reports whether there are more to send.
	connect := func() (bool, error) {
		conn, err := net.Dial("tcp", p.address)
		if err != nil {
			return false, err
		}
		defer conn.Close()
		for answers := bufio.NewReaderSize(conn, 16<<10); ; {
			request := next(int(taken.Add(1) - 1))
			if request == nil {
				return false, nil
			}
			err := exchange(conn, answers, request)
			if done.Add(1); err != nil || p.fresh {
				return err == nil, err
			}
		}
	}
	var clients errgroup.Group
	for range connections {
		clients.Go(func() (err error) {
			for more := true; more; {
				more, err = connect()
			}
			return err
		})
	}
	check(clients.Wait())
	return int(done.Load())
}

func exchange(conn net.Conn, answers *bufio.Reader, request []byte) error {
	if _, err := conn.Write(request); err != nil {
		return err
	}
	response, err := http.ReadResponse(answers, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		problem, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s: %s", response.Status, problem)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// rate is requests a second over one round. The clock runs until settle has returned.
func (p *process) rate(connections int, next func(n int) []byte, settle func()) float64 {
	var over atomic.Bool
	time.AfterFunc(*length, func() { over.Store(true) })
	var done int
	seconds := timed(func() {
		done = p.load(connections, func(n int) []byte {
			if over.Load() {
				return nil
			}
			return next(n)
		})
		settle()
	})
	return float64(done) / seconds
}

func inTurn(requests [][]byte) func(int) []byte {
	return func(n int) []byte { return requests[n%len(requests)] }
}

func prose(size int) string {
	const sentence = "The quick brown fox asks where its parcel is, and is told. "
	return strings.Repeat(sentence, size/len(sentence)+1)[:size]
}

var question, reply = prose(400), prose(1500)

// runJSON is a run of about 2 KB. One in ten is rated.
func runJSON(playbook string, person, n int) string {
	rating := ""
	if n%10 == 0 {
		rating = []string{`,"rating":"up"`, `,"rating":"up"`, `,"rating":"down"`}[n/10%3]
	}
	return fmt.Sprintf(`{"playbook":%q,"person":"person-%d","engine":"web","input":"%s","output":"%s","latency_ms":812%s}`, playbook, person, question, reply, rating)
}

func batchOf(playbook string, first int, person func(n int) int) []byte {
	runs := make([]string, 100)
	for i := range runs {
		runs[i] = runJSON(playbook, person(first+i), first+i)
	}
	return wire("POST", "/v1/runs", []byte("["+strings.Join(runs, ",")+"]"))
}

func known(n int) int { return n % 1000 }

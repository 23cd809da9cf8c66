// Package format tests that stored data of each format keeps opening.
package format

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"pawl/cmd/pawl/app"
	"pawl/handlers"
)

const adminKey = "pawl_the-admin-key-of-the-format-fixture"

// line is a line of a fixture: a stream's configuration, or one of its messages.
type line struct {
	Stream  *jetstream.StreamConfig `json:"stream,omitempty"`
	Subject string                  `json:"subject,omitempty"`
	Headers nats.Header             `json:"headers,omitempty"`
	Body    []byte                  `json:"body,omitempty"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFixture(t *testing.T, path string) (lines []line) {
	t.Helper()
	packed, err := os.ReadFile(path)
	must(t, err)
	text, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	for decoder := json.NewDecoder(text); decoder.More(); {
		var l line
		must(t, decoder.Decode(&l))
		lines = append(lines, l)
	}
	return lines
}

func writeFixture(t *testing.T, path string, lines []line) {
	t.Helper()
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	for _, l := range lines {
		must(t, json.NewEncoder(text).Encode(l))
	}
	must(t, text.Close())
	must(t, os.WriteFile(path, packed.Bytes(), 0o600))
}

// broker is a NATS server that starts empty.
type broker struct {
	url string
	js  jetstream.JetStream
}

func newBroker(t *testing.T) broker {
	t.Helper()
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	must(t, err)
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if s.Start(); !s.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	conn, err := nats.Connect(s.ClientURL())
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return broker{s.ClientURL(), js}
}

func (b broker) dump(t *testing.T) (lines []line) {
	t.Helper()
	for _, name := range []string{"PAWL_KEYS", "PAWL_DECISIONS", "PAWL_RUNS"} {
		stream, err := b.js.Stream(t.Context(), name)
		must(t, err)
		lines = append(lines, line{Stream: &stream.CachedInfo().Config})
		for position := range stream.CachedInfo().State.LastSeq {
			message, err := stream.GetMsg(t.Context(), position+1)
			if !errors.Is(err, jetstream.ErrMsgNotFound) { // a destroyed key leaves a gap
				must(t, err)
				lines = append(lines, line{Subject: message.Subject, Headers: message.Header, Body: message.Data})
			}
		}
	}
	return lines
}

func (b broker) load(t *testing.T, lines []line) {
	t.Helper()
	for _, l := range lines {
		if l.Stream != nil {
			_, err := b.js.CreateStream(t.Context(), *l.Stream)
			must(t, err)
			continue
		}
		// The broker would act on its own headers again.
		headers := maps.Clone(l.Headers)
		maps.DeleteFunc(headers, func(name string, _ []string) bool { return strings.HasPrefix(name, "Nats-") })
		_, err := b.js.PublishMsg(t.Context(), &nats.Msg{Subject: l.Subject, Header: headers, Data: l.Body})
		must(t, err)
	}
}

// admin is the holder of the admin key at a running server.
type admin struct {
	t *testing.T
	*handlers.Service
	call handlers.Call
	url  string
}

func (b broker) boot(t *testing.T, now func() time.Time) admin {
	t.Helper()
	s, err := app.Start(t.Context(), app.Config{
		Data: t.TempDir(), Listen: "127.0.0.1:0", NATSURL: b.url, Checkpoints: true, Now: now, Log: zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel)),
		Getenv: func(name string) string { return map[string]string{"PAWL_ADMIN_KEY": adminKey}[name] },
	})
	must(t, err)
	t.Cleanup(s.Close)
	call, err := s.Service.Authenticate(adminKey)
	must(t, err)
	return admin{t, s.Service, call, s.URL}
}

func do[In, Out any](a admin, op *handlers.Operation[In, Out], in In) Out {
	a.t.Helper()
	out, err := op.Do(a.t.Context(), a.Service, a.call, &in)
	if err != nil {
		a.t.Fatalf("%s: %v", op.Name, err)
	}
	return out
}

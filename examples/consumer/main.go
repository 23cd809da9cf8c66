// Consumer prints a workspace's events from Pawl's NATS port, and goes on where it left off when it is run again.
//
//	pawl serve --nats-listen 4222 &
//	PAWL_KEY=$(pawl keys create billing --role subscriber) go run ./examples/consumer nats://127.0.0.1:4222
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: PAWL_KEY=KEY consumer NATS_URL")
	}
	log.Fatal(consume(context.Background(), os.Args[1], os.Getenv("PAWL_KEY"), 0, func(position uint64, event []byte) error {
		_, err := fmt.Printf("%d %s\n", position, event)
		return err
	}))
}

// consume hands over each CloudEvent in order, until the connection or handle fails.
//
// An event whose acknowledgement was lost comes again. A service that saves each
// position together with the event's effects, and passes the last as handled, sees no repeat.
func consume(ctx context.Context, url, key string, handled uint64, handle func(position uint64, event []byte) error) error {
	// Pawl rewinds the consumer for each new connection, so half an event must not be carried over to one.
	conn, err := nats.Connect(url, nats.Token(key), nats.NoReconnect())
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	consumer, err := js.Consumer(ctx, "PAWL_DECISIONS", "events")
	if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(8 << 20))
	if err != nil {
		return err
	}
	defer messages.Stop()

	var parts []byte // of an event that is too long for one message
	var lastPart uint64
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		meta, err := message.Metadata()
		if err != nil {
			return err
		}
		position, event := meta.Sequence.Stream, message.Data()
		if position != lastPart+1 { // any parts were of an event that this key is not sent
			parts = nil
		}
		if strings.HasSuffix(message.Subject(), ".event-part") {
			parts, lastPart = append(parts, event...), position
			continue
		}
		if message.Headers().Get("Pawl-Parts") != "" {
			event = parts
		}
		if position > handled {
			if err := handle(position, event); err != nil {
				return err
			}
		}
		if err := message.DoubleAck(ctx); err != nil { // and all before it
			return err
		}
	}
}

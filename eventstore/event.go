package eventstore

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"pawl/domain"
)

// Envelope is a decision event as it is stored and sent out: a CloudEvent in JSON.
type Envelope struct {
	SpecVersion string    `json:"specversion" enum:"1.0"`
	ID          string    `json:"id"`
	Source      string    `json:"source" doc:"/pawl/WORKSPACE/MACHINE"`
	Subject     string    `json:"subject" doc:"Which instance of the state machine. With the source, it names the stream"`
	Type        string    `json:"type"`
	Time        time.Time `json:"time"`
	ContentType string    `json:"datacontenttype" enum:"application/json"`

	Position   uint64 `json:"position,omitempty" doc:"Its place among all decisions. On NATS it is the message's stream sequence"`
	Version    uint64 `json:"streamversion" doc:"Its place in its stream, from 1"`
	Actor      string `json:"actor" doc:"The name of the key, or pawl"`
	Credential string `json:"credential,omitempty" doc:"The id of the key"`
	Via        string `json:"via,omitempty" doc:"The Architect's credential, if it made the call and the actor approved it"`
	Request    string `json:"request" doc:"The request that caused it"`
	Playbook   string `json:"playbook,omitempty"`
	Session    string `json:"session,omitempty" doc:"The improvement session that it is part of"`

	Data json.RawMessage `json:"data"`
}

const sourcePrefix = "/pawl/"

// Envelop starts the envelope of an event in a stream.
func Envelop(stream domain.Stream, env domain.Env) Envelope {
	return Envelope{
		SpecVersion: "1.0", ContentType: "application/json",
		Source: sourcePrefix + stream.Workspace + "/" + stream.Machine, Subject: stream.ID,
		Time: env.Now, Actor: env.Actor.Name, Credential: env.Actor.Credential, Via: env.Actor.Via,
	}
}

// Stream is the stream that the event belongs to.
func (e Envelope) Stream() domain.Stream {
	workspace, machine, _ := strings.Cut(strings.TrimPrefix(e.Source, sourcePrefix), "/")
	return domain.Stream{Workspace: workspace, Machine: machine, ID: e.Subject}
}

// Env is when and by whom the event was caused.
func (e Envelope) Env() domain.Env {
	return domain.Env{Now: e.Time, Actor: domain.Actor{Name: e.Actor, Credential: e.Credential, Via: e.Via}}
}

// Entry is the event as the entry that follows a link.
func (e Envelope) Entry(after Link) (Entry, error) {
	e.Version = after.Number + 1
	data, err := json.Marshal(e)
	return Entry{Subject: Subject(e.Stream()), Type: e.Type, Link: after.Next(data), Data: data}, err
}

// Subject is the one literal subject that holds a stream's events.
func Subject(stream domain.Stream) string {
	return "pawl." + stream.Workspace + "." + eventToken + "." + stream.Machine + "." + token(stream.ID)
}

// token percent-encodes whatever could mean something in a subject.
func token(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b == '-' || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

package cli

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"pawl/handlers"
	"pawl/handlers/api"
	"pawl/projections"
)

func (s *session) events() *cobra.Command {
	var query handlers.EventQuery
	var after uint64
	var follow bool
	c := s.command("events", "Print the events, oldest first; with --json, one CloudEvent a line", "  pawl events --playbook support\n  pawl events --type playbook.version_went_live --follow --json", cobra.NoArgs, func([]string) error {
		query.After = strconv.FormatUint(after, 10)
		sayEvent := func(event projections.Event) error {
			query.After = strconv.FormatUint(event.Position, 10)
			envelope, err := event.Envelope()
			if s.json {
				_, err = fmt.Fprintf(s.Out, "%s\n", event.JSON)
			} else {
				s.say("%6d  %s  %-30s  %s  by %s", event.Position, moment(envelope.Time), envelope.Type, envelope.Subject, envelope.Env().Actor.Described())
			}
			return err
		}
		if follow {
			return s.follow(&query, sayEvent)
		}
		return each(s, handlers.ListEvents, &query, &query.Paging, sayEvent)
	})
	c.Flags().StringVar(&query.Playbook, "playbook", "", "only those of this playbook")
	c.Flags().StringVar(&query.Session, "session", "", "only those of this improvement session")
	c.Flags().StringVar(&query.Type, "type", "", "only these types or state machines, with commas between")
	c.Flags().Uint64Var(&after, "after", 0, "start after this position")
	c.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing them as they happen, and reconnect if the stream breaks")
	return c
}

// The pause before reconnecting doubles while that brings nothing.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
)

// follow streams events until it is interrupted or refused. say moves the query on, so a new stream starts where the last one broke.
func (s *session) follow(query *handlers.EventQuery, say func(projections.Event) error) error {
	// A server that was never there is more likely a wrong address than an outage.
	if _, err := call(s, handlers.ListEvents, *query); err != nil {
		return err
	}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		var unsaid error
		err := s.client.Follow(s.ctx, *query, func(event projections.Event) error {
			pause, unsaid = firstPause, say(event)
			return unsaid
		})
		switch problem, refused := errors.AsType[*api.Problem](err); {
		case s.ctx.Err() != nil:
			return nil
		case unsaid != nil, refused && problem.Status < http.StatusInternalServerError:
			return err
		case pause == firstPause:
			s.note("The stream broke after position %s. Reconnecting.", query.After)
		}
		select {
		case <-time.After(pause):
		case <-s.ctx.Done():
			return nil
		}
	}
}

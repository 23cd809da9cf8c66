package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"pawl/handlers"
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
				s.say("%6d  %s  %-30s  %s  by %s", event.Position, moment(envelope.Time), envelope.Type, envelope.Subject, envelope.Actor)
			}
			return err
		}
		if follow {
			err := s.client.Follow(s.ctx, query, sayEvent)
			if s.ctx.Err() != nil {
				return nil
			} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return fmt.Errorf("the server ended the stream; go on from here with --after %s", query.After)
			}
			return err
		}
		return each(s, handlers.ListEvents, &query, &query.Paging, sayEvent)
	})
	c.Flags().StringVar(&query.Playbook, "playbook", "", "only those of this playbook")
	c.Flags().StringVar(&query.Session, "session", "", "only those of this improvement session")
	c.Flags().StringVar(&query.Type, "type", "", "only these types or state machines, with commas between")
	c.Flags().Uint64Var(&after, "after", 0, "start after this position")
	c.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing them as they happen")
	return c
}

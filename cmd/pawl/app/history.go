package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"pawl/audit"
	"pawl/domain"
	"pawl/domain/installation"
	"pawl/domain/trail"
	"pawl/eventstore"
	"pawl/handlers"
	"pawl/handlers/cli"
	"pawl/projections"
)

// witness starts what vouches for the history: the checkpoints, and the mirror.
func (s *Server) witness(ctx context.Context, config Config) (err error) {
	if config.ESDBURL != "" {
		if s.Service.Mirror, err = eventstore.NewMirror(config.ESDBURL); err != nil {
			return err
		}
		s.background(func(ctx context.Context) { s.Service.Mirror.Run(ctx, s.Service.Store.Decisions, config.Log) })
	}
	if config.Checkpoints {
		_, err = handlers.StartRounds.Do(ctx, s.Service, handlers.AsPawl(installation.Workspace), &handlers.Nothing{})
	}
	return err
}

// withStore opens a store with no server around it.
func withStore(ctx context.Context, at cli.Store, use func(*eventstore.Store) error) error {
	s := new(Server)
	defer s.Close()
	if at.Data != "" {
		if err := s.lock(at.Data); err != nil {
			return err
		}
	}
	store, err := eventstore.Open(ctx, eventstore.Options{URL: at.NATSURL, Dir: filepath.Join(at.Data, "events"), Log: NewLog(os.Stderr, zap.WarnLevel)})
	if err != nil {
		return err
	}
	defer store.Close()
	return use(store)
}

// Inspect verifies a store without starting a server on it.
func Inspect(ctx context.Context, at cli.Store, digest string) (report audit.Report, err error) {
	// Opening a mistyped folder would make an empty store, and find it intact.
	if _, err := os.Stat(filepath.Join(at.Data, "events")); err != nil && at.NATSURL == "" {
		return report, domain.BadField("--data", "must be a data folder, and %s holds no events", at.Data)
	}
	witnesses := audit.Witnesses{Digest: trail.Digest(digest)}
	if at.ESDBURL != "" {
		mirror, err := eventstore.NewMirror(at.ESDBURL)
		if err != nil {
			return report, err
		}
		witnesses.Mirror = func(visit func(eventstore.Entry) error) error { return mirror.Read(ctx, visit) }
	}
	err = withStore(ctx, at, func(store *eventstore.Store) (err error) {
		var scope audit.Scope
		if at.Data != "" {
			scope.SeenDecisions, scope.SeenRuns = projections.SavedMarks(ctx, filepath.Join(at.Data, "read-models"))
		}
		report, err = audit.Verify(audit.FromStore(ctx, store, scope), witnesses)
		return err
	})
	return report, err
}

// Restore verifies a backup, and then fills a new data folder, or an empty NATS, from it.
// With anyway set, it lets pass the findings that leave every entry in its place.
func Restore(ctx context.Context, backup io.ReadSeeker, to cli.Store, anyway bool) (audit.Report, error) {
	if held, _ := os.ReadDir(to.Data); len(held) > 0 {
		return audit.Report{}, domain.BadField("--data", "must be a new or empty folder, and %s is not: a restore overwrites nothing", to.Data)
	}
	report, err := audit.Verify(audit.FromFile(backup), audit.Witnesses{})
	if err != nil {
		return report, err
	}
	if !report.Backup {
		return report, audit.ErrNotABackup
	}
	for _, finding := range report.Findings {
		if !anyway || finding.Code != "key_lost" && finding.Code != "unfounded" {
			return report, fmt.Errorf("the backup is damaged, and nothing was restored: %s: %s", finding.Code, finding.Detail)
		}
	}
	if _, err := backup.Seek(0, io.SeekStart); err != nil {
		return report, err
	}
	return report, withStore(ctx, to, func(store *eventstore.Store) error { return audit.Restore(ctx, store, audit.FromFile(backup)) })
}

func restoreCommand(t cli.Terminal) *cobra.Command {
	var to cli.Store
	var anyway bool
	c := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Verify a backup, and fill a new data folder from it",
		Example: "  pawl restore pawl-monday.jsonl --data ./restored\n  pawl serve --data ./restored",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return domain.Invalid.Errorf("unreadable_file", "%v", err)
			}
			defer file.Close()
			report, err := Restore(c.Context(), file, to, anyway)
			if err == nil {
				_, err = fmt.Fprintf(t.Out, "Restored %s and %s of runs. The keys that worked then work again, and people erased since must be erased again.\n",
					domain.Count(int(report.Events), "event"), domain.Count(int(report.Packs), "pack"))
			}
			return err
		},
	}
	c.Flags().StringVar(&to.Data, "data", filepath.Join(t.Home(), "data"), "the folder to restore to, which must be new or empty")
	c.Flags().StringVar(&to.NATSURL, "nats-url", "", "restore the events to this NATS server or cluster, which must hold none")
	c.Flags().BoolVar(&anyway, "anyway", false, "restore even if a key was lost, or a decision does not follow from its scores")
	return c
}

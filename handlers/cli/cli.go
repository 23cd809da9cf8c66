// Package cli is the pawl command's client side: it reads arguments, calls a
// server over HTTP, and prints what people need to know.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pawl/audit"
	"pawl/domain"
	"pawl/handlers"
	"pawl/handlers/api"
)

// DefaultAddress is where a server listens, and the CLI looks, unless told otherwise.
const DefaultAddress = "127.0.0.1:8700"

// Exit statuses.
const (
	exitFailure      = 1
	exitBadInput     = 2
	exitInconclusive = 3
)

// exit ends the program with a status, once everything has been said.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Terminal is what a command runs in.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(string) string
	// Private starts a server for this command alone, on a folder of its own.
	Private func(ctx context.Context, dir string, getenv func(string) string) (url string, stop func(), err error)
	// Inspect verifies a store that no server is using.
	Inspect func(ctx context.Context, store Store, digest string) (audit.Report, error)
}

// Home is the folder of the default data and the saved keys.
func (t Terminal) Home() string {
	return filepath.Join(cmp.Or(t.Getenv("HOME"), t.Getenv("USERPROFILE")), ".pawl")
}

// KeyFile is where a local server leaves its admin key for the CLI.
func (t Terminal) KeyFile(serverURL string) string {
	address := strings.Replace(strings.TrimRight(strings.TrimPrefix(serverURL, "http://"), "/"), "localhost:", "127.0.0.1:", 1)
	return filepath.Join(t.Home(), "keys", url.QueryEscape(strings.ReplaceAll(address, ":", "_")))
}

// session is one run of a client command.
type session struct {
	Terminal
	ctx    context.Context //nolint:containedctx // a session lives for one command
	client api.Client
	json   bool
	house  bool
}

// Run runs a command line, and returns its exit status. The server's own commands are passed in.
func Run(ctx context.Context, args []string, t Terminal, local ...*cobra.Command) int {
	s := &session{Terminal: t, ctx: ctx}
	s.client.URL = cmp.Or(t.Getenv("PAWL_URL"), "http://"+DefaultAddress)
	if !strings.Contains(s.client.URL, "://") {
		s.client.URL = "http://" + s.client.URL
	}
	s.readKey()

	started := false
	root := &cobra.Command{
		Use:   "pawl",
		Short: "Pawl keeps your agents' playbooks, and lets a change go live only when it is shown to be better",
		Long: "Pawl keeps your agents' playbooks, and lets a change go live only when it is shown to be better.\n\n" +
			"Commands talk to the server at PAWL_URL with the key in PAWL_KEY: by default, the local server and its saved key.",
		Example:      "  pawl demo\n  pawl compare old.md new.md questions.csv\n  pawl serve &\n  pawl push support.md\n  pawl status support",
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRun: func(*cobra.Command, []string) { started = true },
	}
	root.AddCommand(local...)
	root.AddCommand(s.housed(s.push()), s.housed(s.pull()), s.housed(s.status()), s.housed(s.history()), s.housed(s.rollback()))
	root.AddCommand(s.diff(), s.check(), s.test(), s.cancel(), s.promote(), s.dataset(), s.keys(), s.members(), s.spend(), s.events())
	root.AddCommand(s.compare(), s.steady(), s.suite(), s.review(), s.runs(), s.skill(), s.contextFile())
	root.AddCommand(s.improve(), s.sessions(), s.suggestions(), s.draft(), s.publish())
	root.AddCommand(s.inbox(), s.webhooks())
	root.AddCommand(s.audit(), s.backup(), s.retention(), s.console(), s.version())
	root.AddCommand(s.knowledge())
	root.AddCommand(s.mcp(), s.architect())
	root.SetArgs(append([]string{}, args...))
	root.SetOut(t.Out)
	root.SetErr(t.Err)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		if s.note("pawl: %s", strings.TrimSpace(err.Error())); !command.HasSubCommands() {
			s.note("Usage: %s", command.UseLine())
		}
		s.note("See %s --help", command.CommandPath())
		return exitBadInput
	}
	return s.explain(err)
}

// explain says what went wrong, and returns the exit status.
func (s *session) explain(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exit](err); ok {
		return int(status)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		if dial, ok := errors.AsType[*net.OpError](request); ok && dial.Op == "dial" {
			err = fmt.Errorf("no server answers at %s: start one with pawl serve, or set PAWL_URL", s.client.URL)
		} else if s.ctx.Err() != nil {
			err = errors.New("interrupted; the server may still carry out what it was sent")
		}
	}
	s.note("pawl: %v", err)
	problem, refused := errors.AsType[*api.Problem](err)
	if refused && problem.Status == http.StatusUnauthorized {
		s.note("Set PAWL_KEY to a key of the server at %s.", s.client.URL)
	}
	if refused && problem.Status < http.StatusInternalServerError || domain.IsKind(err, domain.Invalid) || domain.IsKind(err, domain.TooLarge) {
		return exitBadInput
	}
	return exitFailure
}

// command makes a client command, which can print its result as JSON.
func (s *session) command(use, short, example string, args cobra.PositionalArgs, run func(args []string) error) *cobra.Command {
	c := &cobra.Command{Use: use, Short: short, Example: example, Args: args}
	c.RunE = func(_ *cobra.Command, args []string) error {
		if address, err := url.Parse(s.client.URL); err != nil || address.Scheme != "http" && address.Scheme != "https" {
			return domain.BadField("PAWL_URL", "must be an http or https URL, such as http://%s", DefaultAddress)
		}
		// An unset shell variable, or a dot, would change the route that a name is sent to.
		if len(args) > 0 && strings.Contains(use, "NAME") && strings.Trim(args[0], ".") == "" {
			return domain.CheckName("NAME", args[0])
		}
		return run(args)
	}
	c.Flags().BoolVar(&s.json, "json", false, "print the result as JSON")
	return c
}

// group makes a command that only holds others.
func group(use, short string, members ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{Use: use, Short: short, Example: members[0].Example, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	c.AddCommand(members...)
	return c
}

func (s *session) readKey() {
	saved, _ := os.ReadFile(s.KeyFile(s.client.URL)) // with no key, the server says that one is needed
	s.client.Key = strings.TrimSpace(cmp.Or(s.Getenv("PAWL_KEY"), string(saved), s.Getenv("PAWL_ADMIN_KEY")))
}

// call gives the local server a moment to start and to save its key, since "pawl serve &" is often the line before.
func call[In, Out any](s *session, op *handlers.Operation[In, Out], in In) (Out, error) {
	for deadline := time.Now().Add(2 * time.Second); ; s.readKey() {
		out, err := api.Call(s.ctx, s.client, op, in)
		dial, _ := errors.AsType[*net.OpError](err)
		unserved := dial != nil && dial.Op == "dial" || err != nil && s.client.Key == ""
		if !unserved || s.client.URL != "http://"+DefaultAddress || time.Now().After(deadline) {
			return out, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// each visits every item of a list. paging is the part of the query that turns the pages.
func each[In, T any](s *session, op *handlers.Operation[In, handlers.Page[T]], query *In, paging *handlers.Paging, visit func(T) error) error {
	for paging.Limit = 1000; ; {
		page, err := call(s, op, *query)
		for i := 0; i < len(page.Items) && err == nil; i++ {
			err = visit(page.Items[i])
		}
		if err != nil || page.Next == nil {
			return err
		}
		paging.After = *page.Next
	}
}

// all reads a whole list.
func all[In, T any](s *session, op *handlers.Operation[In, handlers.Page[T]], query *In, paging *handlers.Paging) (handlers.Page[T], error) {
	whole := handlers.Page[T]{Items: []T{}}
	err := each(s, op, query, paging, func(item T) error {
		whole.Items = append(whole.Items, item)
		return nil
	})
	return whole, err
}

// every is all for a list that takes no other query.
func every[T any](s *session, op *handlers.Operation[handlers.Paging, handlers.Page[T]]) (handlers.Page[T], error) {
	paging := new(handlers.Paging)
	return all(s, op, paging, paging)
}

// about says which file the server refused.
func about(path string, err error) error {
	if _, refused := errors.AsType[*api.Problem](err); refused {
		return fmt.Errorf("%s: %w", path, err)
	}
	return err
}

// read reads a file, or standard input for "-", unless it is past a limit.
func (s *session) read(path string, limit int64) ([]byte, error) {
	from := s.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, domain.Invalid.Errorf("unreadable_file", "%v", err)
		}
		defer file.Close()
		from = file
	}
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	switch {
	case err != nil:
		return nil, domain.Invalid.Errorf("unreadable_file", "%v", err)
	case int64(len(data)) > limit:
		return nil, domain.TooLarge.Errorf("too_large", "%s is too large: the limit is %d MB", path, limit>>20)
	}
	return data, nil
}

// Package demo runs the whole loop on built-in samples, with a simulated model
// and a simulated clock. It only supplies the inputs: every verdict is the server's.
package demo

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"pawl/cmd/pawl/app"
	"pawl/handlers/api"
	"pawl/handlers/cli"
	"pawl/llm/simulated"
)

// Command is pawl demo.
func Command(t cli.Terminal) *cobra.Command {
	var exit bool
	var listen string
	c := &cobra.Command{
		Use:     "demo",
		Short:   "Watch the whole loop on built-in samples, with a simulated model; needs no key",
		Example: "  pawl demo\n  pawl demo --exit",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return perform(c.Context(), t, listen, exit) },
	}
	c.Flags().BoolVar(&exit, "exit", false, "stop at the end, instead of serving what it made")
	c.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "the address to listen on; a free port by default")
	return c
}

// clock runs at the real pace, and can jump ahead.
type clock struct {
	offset atomic.Int64
}

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

func perform(ctx context.Context, t cli.Terminal, listen string, exit bool) error {
	data, err := os.MkdirTemp("", "pawl-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	s := &story{out: t.Out, model: &simulated.Model{Seed: 1}}
	s.clock.offset.Store(int64(-storyDays * day)) // so that it ends about now
	endpoint := httptest.NewServer(s.model)
	defer endpoint.Close()

	// The real environment is never read, so no real key or model can be used by mistake.
	settings := map[string]string{"OPENAI_BASE_URL": endpoint.URL, "PAWL_MODEL": "simulated", "PAWL_MODEL_PRICE": "0.15,0.60"}
	s.server, err = app.Start(ctx, app.Config{
		Data: data, Listen: listen, Now: s.clock.now, Log: app.NewLog(t.Err, zap.ErrorLevel),
		Getenv: func(name string) string { return settings[name] },
	})
	if err != nil {
		return err
	}
	defer s.server.Close()
	s.client = api.Client{URL: s.server.URL, Key: s.server.AdminKey}

	say(t.Out, "This demo uses a SIMULATED model, simulated customers and a SIMULATED clock. Pawl really\n"+
		"computes every score and verdict below, but they prove nothing about real models, and the\n"+
		"prices are made up. Its data is in a temporary folder, apart from any real server's.")
	if err := s.tell(ctx); err != nil || exit {
		return err
	}
	say(t.Out, "\nIt is still serving, until Ctrl-C stops and deletes it. Open the console with this link, which works once:\n\n    %s\n\n"+
		"Or look around from another terminal:\n\n"+
		"    export PAWL_URL=%s PAWL_KEY=%s\n    pawl history support\n    pawl diff support 1 3\n    pawl events --type playbook", s.client.URL+s.server.Service.SignInLink(s.client.Key), s.client.URL, s.client.Key)
	<-ctx.Done()
	return nil
}

func say(out io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }

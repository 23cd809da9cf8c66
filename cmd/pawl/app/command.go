package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"pawl/handlers/cli"
)

// Main runs the program, with any commands that are built on this package, and returns its exit status.
func Main(more ...func(cli.Terminal) *cobra.Command) int {
	// The heap is small and busy, so collect rarely; the limit keeps that from growing large.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(512 << 20)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	terminal := cli.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv, Private: private, Inspect: Inspect}
	commands := []*cobra.Command{serveCommand(terminal), restoreCommand(terminal)}
	for _, command := range more {
		commands = append(commands, command(terminal))
	}
	return cli.Run(ctx, os.Args[1:], terminal, commands...)
}

// private starts a server for one command, on a free port.
func private(ctx context.Context, dir string, getenv func(string) string) (string, func(), error) {
	if os.Getenv("GOGC") == "" { // it shares the machine with a build, and serves no load
		debug.SetGCPercent(100)
	}
	server, err := Start(ctx, Config{Data: dir, Listen: "127.0.0.1:0", Getenv: getenv, Now: time.Now, Log: NewLog(os.Stderr, zap.DPanicLevel)})
	if err != nil {
		return "", nil, err
	}
	return server.URL, server.Close, nil
}

func serveCommand(t cli.Terminal) *cobra.Command {
	config := Config{Checkpoints: true, Getenv: t.Getenv, Now: time.Now, Log: NewLog(t.Err, zap.InfoLevel)}
	c := &cobra.Command{
		Use:   "serve",
		Short: "Run the service",
		Long: "Run the service.\n\n" +
			"The default model comes from OPENAI_BASE_URL, OPENAI_API_KEY, PAWL_MODEL and PAWL_MODEL_PRICE\n" +
			"(dollars per million input and output tokens; 0,0 for a local model). Without one, Pawl still\n" +
			"keeps and serves playbooks. The first admin key is generated, unless PAWL_ADMIN_KEY gives it.",
		Example: "  pawl serve\n  PAWL_MODEL=gpt-4o-mini PAWL_MODEL_PRICE=0.15,0.60 pawl serve --playbooks ./playbooks",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			server, err := Start(c.Context(), config)
			if err != nil {
				return err
			}
			defer server.Close()
			if server.AdminKey != "" {
				if err := saveKey(t.KeyFile(server.URL), server.AdminKey); err != nil {
					config.Log.Warn("the admin key could not be saved for the CLI, which will need PAWL_KEY", zap.Error(err))
				}
			}
			if server.FirstRun {
				_, _ = fmt.Fprintf(t.Out, "Your admin key, shown this once and saved for the local CLI:\n\n    %s\n\nOpen the console with this link, which works once:\n\n    %s\n\n",
					server.AdminKey, server.URL+server.Service.SignInLink(server.AdminKey))
			}
			config.Log.Info("serving", zap.String("url", server.URL), zap.String("data", config.Data), zap.Bool("model", server.Service.DefaultModel != nil))
			<-c.Context().Done()
			config.Log.Info("stopping, once the requests and model calls under way have finished")
			return nil
		},
	}
	c.Flags().StringVar(&config.Data, "data", filepath.Join(t.Home(), "data"), "the folder to keep everything in")
	c.Flags().StringVar(&config.Listen, "listen", cli.DefaultAddress, "the address to listen on")
	c.Flags().StringVar(&config.NATSURL, "nats-url", "", "keep the events on this NATS server or cluster, instead of an embedded one")
	c.Flags().StringVar(&config.NATSListen, "nats-listen", "", "let services consume events over NATS on this port of loopback, or this HOST:PORT")
	c.Flags().StringVar(&config.ESDBURL, "esdb-url", "", "mirror the decisions to this EventStoreDB, such as esdb://localhost:2113?tls=false")
	c.Flags().StringVar(&config.Playbooks, "playbooks", "", "watch this folder, and push its playbook files when they change")
	return c
}

// NewLog returns a log that writes one JSON object a line.
func NewLog(to io.Writer, level zapcore.Level) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.RFC3339TimeEncoder
	core := zapcore.NewCore(zapcore.NewJSONEncoder(format), zapcore.Lock(zapcore.AddSync(to)), level)
	return zap.New(zapcore.NewSamplerWithOptions(core, time.Second, 100, 1000))
}

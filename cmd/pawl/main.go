// Pawl keeps the playbooks of LLM agents, and lets a change go live only when it is shown to be better.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"pawl/cmd/pawl/app"
	"pawl/cmd/pawl/demo"
	"pawl/handlers/cli"
)

func main() { os.Exit(run()) }

func run() int {
	// The heap is small and busy, so collect rarely; the limit keeps that from growing large.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(640 << 20)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	terminal := cli.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Getenv: os.Getenv}
	return cli.Run(ctx, os.Args[1:], terminal, app.Command(terminal), demo.Command(terminal))
}

// Localagent is a local-first coding agent. A model proposes; only the executor acts.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"localagent/commands"
)

func main() {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	// The handlers stay until the exit: taking them down would only delay it.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	// Otherwise a closed pipe, as after `| head`, kills the process in mid-operation.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(commands.Main(ctx, os.Args[1:], commands.Process{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Interrupts: interrupts}))
}

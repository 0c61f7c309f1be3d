// Package cli is the azscale command line. Each command has a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/azscale/azscale/internal/printable"
	"github.com/azscale/azscale/internal/release"
	"github.com/azscale/azscale/internal/signals"
)

// exitInterrupted is what a shell reports for a command that Ctrl-C ended.
const exitInterrupted = 130

// exitStatus ends the process with that status and prints nothing more.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command named by the process's arguments and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), append(signals.Termination(), os.Interrupt)...)
	defer stop()
	return execute(ctx, NewRootCommand())
}

// NewRootCommand makes the whole tree of commands.
func NewRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "azscale",
		Short:         "Safe rollouts for Azure scale sets, and a local Azure to try them in",
		Version:       release.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(misused)
	root.AddCommand(newDemoCommand(), newInstallCommand(), newSandboxCommand(), newStatusCommand(), newUpgradeCommand())
	root.AddCommand(newExplainCommand(), newRehearseCommand(), newMigrateCommand())
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	requireSubcommand(completion)
	return root
}

func execute(ctx context.Context, root *cobra.Command) int {
	root.SetOut(printable.NewWriter(root.OutOrStdout()))
	root.SetErr(printable.NewWriter(root.ErrOrStderr()))
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(root.ErrOrStderr(), "azscale:", err)
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return 1
}

package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/azscale/azscale/internal/cli/session"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

// defaultSpeed makes a rollout of ten instances, about a quarter of an hour in Azure, take seconds.
const defaultSpeed = 200

func newSandboxCommand() *cobra.Command {
	return newCommandGroup("sandbox", "Try changes against a local Azure",
		newSandboxRunCommand(), newSandboxServeCommand(), newSandboxEnvCommand(),
		newSandboxFaultCommand(), newSandboxReportCommand())
}

// newCommandGroup returns a command that only holds others. It has to be runnable, or cobra would
// answer a misspelt subcommand with help and success.
func newCommandGroup(name, summary string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: summary, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q\nRun '%s --help' for usage", args[0], cmd.CommandPath())
		}
		return cmd.Help()
	}}
	group.AddCommand(commands...)
	return group
}

// sandboxFlags are the settings of a new sandbox.
type sandboxFlags struct {
	speed                    float64
	faults, switches, groups []string
	port                     int
}

func (f *sandboxFlags) register(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.speed, "speed", defaultSpeed, "run the clock `N` times faster than real time")
	cmd.Flags().StringArrayVar(&f.faults, "fault", nil, "start with `FAULT` in force; see 'azscale sandbox fault --help' (repeatable)")
	cmd.Flags().StringArrayVar(&f.switches, "switch", nil, "set a switch, as `NAME[=on|off]`; see 'azscale sandbox serve --help' (repeatable)")
	cmd.Flags().StringArrayVar(&f.groups, "group", []string{"sandbox"}, "start with an empty resource group called `NAME` (repeatable)")
	completeFlag(cmd, "fault", completeFaults)
	completeFlag(cmd, "switch", completeSwitches)
}

func (f *sandboxFlags) start(log io.Writer) (*sandbox.Server, error) {
	// The sandbox would take 0 for real time, and its clients would not.
	if valid := f.speed >= 1 && f.speed <= sandbox.MaxSpeed; !valid {
		return nil, fmt.Errorf("--speed must be from 1 to %d", sandbox.MaxSpeed)
	}
	faults, err := fault.ParseAll(f.faults...)
	if err != nil {
		return nil, err
	}
	settings, err := switches.Parse(f.switches...)
	if err != nil {
		return nil, err
	}
	return sandbox.Start(sandbox.Options{Speed: f.speed, Faults: faults, Switches: settings, Groups: f.groups, Port: f.port, Log: log})
}

// sandboxDir is the flag that says which running sandbox a command means.
type sandboxDir struct{ chosen string }

func (d *sandboxDir) register(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&d.chosen, "dir", "",
		"the `DIR` through which commands find the sandbox (default $"+session.DirVariable+", or one in your cache directory)")
}

func (d *sandboxDir) join(cmd *cobra.Command) (session.Session, *sandbox.Remote, error) {
	dir, err := session.Dir(d.chosen)
	if err != nil {
		return session.Session{}, nil, err
	}
	return session.Join(cmd.Context(), dir)
}

// helpTable lines up rows of tab-separated cells.
func helpTable(rows []string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintf(table, "  %s\n", row)
	}
	_ = table.Flush() // A Builder takes every write.
	return text.String()
}

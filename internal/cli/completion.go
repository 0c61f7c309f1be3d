package cli

import (
	"github.com/spf13/cobra"

	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete)) // only a misspelt flag fails
}

func choices(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completeFaults adds no space, since a value or options may follow.
func completeFaults(*cobra.Command, []string, string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, about := range fault.Kinds() {
		words = append(words, cobra.CompletionWithDesc(string(about.Kind), about.Help))
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func completeSwitches(*cobra.Command, []string, string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, about := range switches.All() {
		words = append(words, cobra.CompletionWithDesc(string(about.Name), about.Help))
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

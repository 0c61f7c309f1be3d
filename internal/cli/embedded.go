package cli

import (
	"context"
	"io"
	"os"

	"github.com/azscale/azscale/internal/azure"
)

type optionsKey struct{}

// Run is [Main] for a caller in the same process, which says how Azure is reached. The options must have a Getenv.
func Run(ctx context.Context, args []string, options azure.Options, stdout, stderr io.Writer) int {
	root := NewRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return execute(context.WithValue(ctx, optionsKey{}, options), root)
}

func azureOptions(ctx context.Context) azure.Options {
	if options, given := ctx.Value(optionsKey{}).(azure.Options); given {
		return options
	}
	return azure.Options{Getenv: os.Getenv}
}

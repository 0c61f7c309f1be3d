package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/azscale/azscale/internal/cli/session"
	"github.com/azscale/azscale/internal/install"
	"github.com/azscale/azscale/internal/release"
)

func newInstallCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Put this binary where Terraform and OpenTofu find it as a provider",
		Long: `Copies this binary into a provider mirror that Terraform and OpenTofu both search
without configuration, and prints the required_providers block that uses it.`,
		Example: `  azscale install
  azscale install --dir /opt/providers`,
		Args: atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseEmpty(cmd, "dir"); err != nil {
				return err
			}
			return runInstall(dir, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "install into the filesystem mirror `DIR` instead")
	return cmd
}

func runInstall(mirror string, stdout, stderr io.Writer) error {
	locations := install.UserLocations(os.Getenv)
	build, err := install.Running()
	if err != nil {
		return err
	}
	if mirror == "" {
		if mirror, err = locations.DefaultMirror(); err != nil {
			return err
		}
	}
	if mirror, err = filepath.Abs(mirror); err != nil {
		return err
	}
	replaced := build.Differs(mirror)
	if err := build.Place(mirror); err != nil {
		return fmt.Errorf("installing into %s: %w", mirror, err)
	}

	fmt.Fprintf(stderr, "Installed %s\nUse it with:\n\n", install.PathIn(mirror))
	fmt.Fprintf(stdout, requiredProviders, release.ProviderSource, release.Version)
	if replaced {
		fmt.Fprintf(stderr, replacedAdvice, release.Version, install.LockFileName)
	}
	if sandbox := os.Getenv(session.DirVariable); sandbox != "" && strings.HasPrefix(os.Getenv("TF_CLI_CONFIG_FILE"), sandbox) {
		fmt.Fprintln(stderr, "\nThis shell is in the sandbox, which brings its own copy. The installed one is for other shells.")
	} else {
		adviseOnConfiguration(stderr, locations, mirror)
	}
	return nil
}

// adviseOnConfiguration says what keeps either tool from finding the provider in mirror.
func adviseOnConfiguration(stderr io.Writer, locations install.Locations, mirror string) {
	var advice []string
	addresses := `"` + strings.Join(release.Addresses(), `", "`) + `"`
	for _, tool := range []install.Tool{install.Terraform, install.OpenTofu} {
		config, err := locations.Config(tool)
		switch {
		case err != nil:
			advice = append(advice, fmt.Sprintf("\nCannot tell whether the provider will be found: %v\n", err))
		case config.InstallationFile == "" && !config.Searches(mirror):
			advice = append(advice, fmt.Sprintf(noBlockAdvice, mirror, addresses))
		case !config.Searches(mirror):
			advice = append(advice, fmt.Sprintf(hiddenAdvice, mirror, addresses, config.InstallationFile))
		case config.Intercepts() != "":
			advice = append(advice, fmt.Sprintf(interceptedAdvice, config.Intercepts(), config.InstallationFile, addresses))
		}
	}
	fmt.Fprint(stderr, strings.Join(slices.Compact(advice), ""))
}

const requiredProviders = `terraform {
  required_providers {
    azscale = {
      source  = %q
      version = %q
    }
  }
}
`

const replacedAdvice = `
This replaced another build of %s, so lock files hold a checksum that no longer matches.
In each folder that used it, delete azscale's block from
%s and run 'terraform init' or 'tofu init'.
`

const noBlockAdvice = `
That directory is not searched by default. Add this to ~/.terraformrc or ~/.tofurc:

  provider_installation {
    filesystem_mirror {
      path    = %[1]q
      include = [%[2]s]
    }
    direct {
      exclude = [%[2]s]
    }
  }
`

const hiddenAdvice = `
The provider_installation block in %[3]s hides the provider. Add this to the block,
and list %[2]s under exclude in its other methods:

  filesystem_mirror {
    path    = %[1]q
    include = [%[2]s]
  }
`

const interceptedAdvice = `
The %s block in %s also covers %s.
Exclude the provider there, or this copy will not be used.
`

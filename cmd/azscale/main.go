// Command azscale is a Terraform provider when Terraform starts it, and a command line tool otherwise.
package main

import (
	"os"

	"github.com/azscale/azscale/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}

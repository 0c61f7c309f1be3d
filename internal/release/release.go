// Package release says what this build is called.
package release

import (
	"slices"
	"strings"
)

// LocalSource is the address of a provider that is installed from a file. Every build answers to it.
const LocalSource = "terraform.local/azscale/azscale"

// A release sets these with the linker's -X flag.
var (
	// Version is that of the command line and of the provider, which are one binary.
	Version = "0.2.0"
	// ProviderSource is the address that a required_providers block names, such as "acme/azscale".
	ProviderSource = LocalSource
)

// Addresses are the full addresses under which this build is installed, its own first.
// A source without a host is in each tool's own registry.
func Addresses() []string {
	source := strings.ToLower(ProviderSource)
	if strings.Count(source, "/") == 1 {
		return []string{"registry.terraform.io/" + source, "registry.opentofu.org/" + source, LocalSource}
	}
	return slices.Compact([]string{source, LocalSource})
}

// BinaryName is the name under which Terraform and OpenTofu look for the provider in its package.
func BinaryName(version, goos string) string {
	name := "terraform-provider-azscale_v" + version
	if goos == "windows" {
		return name + ".exe"
	}
	return name
}

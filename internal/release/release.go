// Package release says what this build is called.
package release

// Version is the version of the CLI and of the provider, which are one binary. tools/release can set it at build time.
var Version = "0.1.0"

// ProviderSource is the address that a required_providers block names.
const ProviderSource = "terraform.local/azscale/azscale"

// ProviderFile starts the name of the provider's binary and of every file of a release.
const ProviderFile = "terraform-provider-azscale"

// BinaryName is the name under which Terraform and OpenTofu look for the provider in its package.
func BinaryName(version, goos string) string {
	name := ProviderFile + "_v" + version
	if goos == "windows" {
		return name + ".exe"
	}
	return name
}

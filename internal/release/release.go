// Package release says what this build is called.
package release

// Version is the version of the CLI and of the provider, which are one binary.
const Version = "0.1.0"

// ProviderSource is the address that a required_providers block names.
const ProviderSource = "terraform.local/azscale/azscale"

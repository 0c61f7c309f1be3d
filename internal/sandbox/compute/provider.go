// Package compute is the sandbox's Microsoft.Compute resource provider.
package compute

import "github.com/azscale/azscale/internal/sandbox/arm"

// Provider holds a cloud's scale sets.
type Provider struct{ cloud *arm.Cloud }

// Register adds the provider to a cloud.
func Register(cloud *arm.Cloud) *Provider { return &Provider{cloud: cloud} }

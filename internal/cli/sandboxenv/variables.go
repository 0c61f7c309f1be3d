// Package sandboxenv builds the environment in which Terraform, OpenTofu and az talk to a sandbox
// and have no credentials for anything else in Azure.
package sandboxenv

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/azscale/azscale/internal/cli/session"
)

// variables is every variable that a sandbox sets.
func variables(sandbox session.Session, files files, user userEnvironment) map[string]string {
	// Unlike Go, az sends even loopback requests to a proxy.
	noProxy := withLoopback(cmp.Or(user.get("no_proxy"), user.get("NO_PROXY")))
	return map[string]string{
		// azurerm and azscale
		"ARM_METADATA_HOSTNAME": sandbox.Host(),
		"ARM_SUBSCRIPTION_ID":   sandbox.SubscriptionID,
		"ARM_TENANT_ID":         sandbox.TenantID,
		"ARM_CLIENT_ID":         sandbox.ClientID,
		"ARM_CLIENT_SECRET":     sandbox.ClientSecret,
		"ARM_USE_CLI":           "false",
		"ARM_USE_MSI":           "false",
		"ARM_USE_OIDC":          "false",

		// azurerm: no requests or pauses that only a real Azure needs
		"ARM_RESOURCE_PROVIDER_REGISTRATIONS": "none",
		"ARM_PROVIDER_ENHANCED_VALIDATION":    "false",
		"GO_AZURE_SDK_SKIP_POLLING_DELAY":     "true",

		// azscale
		session.DirVariable:   sandbox.Dir,
		"AZSCALE_CA_FILE":     files.ca,
		"AZSCALE_CLOCK_SPEED": strconv.FormatFloat(sandbox.Speed, 'f', -1, 64),

		// Terraform and OpenTofu
		"TF_CLI_CONFIG_FILE": files.terraformConfig,
		"CHECKPOINT_DISABLE": "1",

		// az
		"AZURE_CONFIG_DIR":                    files.azureConfigDir,
		"AZURE_CORE_COLLECT_TELEMETRY":        "0",
		"AZURE_CORE_ERROR_RECOMMENDATION":     "off",
		"AZURE_CORE_SURVEY_MESSAGE":           "false",
		"AZURE_EXTENSION_USE_DYNAMIC_INSTALL": "no",

		// Trust and routing
		"SSL_CERT_FILE":      files.bundle,
		"REQUESTS_CA_BUNDLE": files.requestsBundle,
		"NO_PROXY":           noProxy,
		"no_proxy":           noProxy,
	}
}

// isCredential reports whether an inherited variable can sign a command in to Azure or steer it
// there. Whole prefixes go, so that a setting added to a client later is covered too.
func isCredential(name string) bool {
	prefixes := []string{
		"ARM_", "AZURE_",
		"MSI_", "IDENTITY_", "IMDS_", // managed identity
		"ACTIONS_ID_TOKEN_",                                                                      // GitHub Actions
		"AZURESUBSCRIPTION_", "SYSTEM_ACCESSTOKEN", "SYSTEM_OIDC", "SERVICEPRINCIPAL", "IDTOKEN", // Azure Pipelines
		"TFC_AZURE_", "TFC_WORKLOAD_IDENTITY_", // HCP Terraform
		"TF_REATTACH_PROVIDERS", // a provider that was started outside, with its own credentials
	}
	name = strings.ToUpper(name)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func withLoopback(noProxy string) string {
	const loopback = "127.0.0.1"
	if noProxy == "*" || slices.Contains(strings.Split(noProxy, ","), loopback) {
		return noProxy
	}
	return strings.TrimPrefix(noProxy+","+loopback, ",")
}

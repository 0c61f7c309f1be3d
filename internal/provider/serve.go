package provider

import (
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/release"
)

// StartedByTerraform reports whether this process was started as a plugin.
func StartedByTerraform() bool { return os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" }

// Serve speaks the plugin protocol until Terraform has finished with it.
func Serve() error {
	if err := silenceUnwantedLogs(); err != nil {
		return err
	}
	return tf6server.Serve(release.ProviderSource, func() tfprotov6.ProviderServer { return Server(azure.Options{Getenv: os.Getenv}) })
}

// silenceUnwantedLogs keeps the plugin libraries from writing every trace line for Terraform to parse and
// throw away, which is what they do when no log has been asked for.
func silenceUnwantedLogs() error {
	asksForLog := func(entry string) bool { return strings.HasPrefix(entry, "TF_LOG") && !strings.HasSuffix(entry, "=") }
	if slices.ContainsFunc(os.Environ(), asksForLog) {
		return nil
	}
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_PROVIDER_AZSCALE"} {
		if err := os.Setenv(name, "off"); err != nil {
			return err
		}
	}
	return nil
}

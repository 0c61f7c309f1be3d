package sandboxenv

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/azscale/azscale/internal/cli/session"
)

const cloudName = "azscale-sandbox"

// writeAzureConfig leaves in dir what `az cloud register`, `az cloud set` and `az login` would,
// without the seconds that running them takes. azVersion is "" when it is not known.
func writeAzureConfig(dir string, sandbox session.Session, azVersion string) error {
	profile := "latest"
	if strings.HasPrefix(azVersion, "2.45.") {
		// Debian's package lacks the Compute SDK that its own latest profile asks for.
		profile = "2020-09-01-hybrid"
	}
	contents := map[string]string{
		"config":        fmt.Sprintf("[cloud]\nname = %s\n\n[core]\nfirst_run = yes\nencrypt_token_cache = false\n", cloudName),
		"clouds.config": fmt.Sprintf(cloudsConfig, cloudName, sandbox.URL, profile, sandbox.SubscriptionID),
		"azureProfile.json": fmt.Sprintf(azureProfile,
			jsonString(sandbox.SubscriptionID), jsonString(sandbox.TenantID), jsonString(sandbox.ClientID), jsonString(cloudName)),
		"service_principal_entries.json": fmt.Sprintf(`[{"client_id": %s, "tenant": %s, "client_secret": %s}]`,
			jsonString(sandbox.ClientID), jsonString(sandbox.TenantID), jsonString(sandbox.ClientSecret)),
	}
	if azVersion != "" {
		// az looks online for a newer release unless this file names the very one that is running.
		contents["versionCheck.json"] = fmt.Sprintf(`{"versions": {"azure-cli": {"local": %[1]s}, "core": {"local": %[1]s}}}`, jsonString(azVersion))
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for name, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// With a sign-in address that ends in /adfs, az does not ask Microsoft whether it knows the address.
const cloudsConfig = `[%[1]s]
endpoint_resource_manager = %[2]s
endpoint_management = %[2]s
endpoint_active_directory = %[2]s/adfs
endpoint_active_directory_resource_id = %[2]s
endpoint_active_directory_graph_resource_id = %[2]s/graph
endpoint_microsoft_graph_resource_id = %[2]s/graph
profile = %[3]s
subscription = %[4]s
`

const azureProfile = `{"subscriptions": [{
  "id": %[1]s, "name": %[4]s, "state": "Enabled", "isDefault": true, "environmentName": %[4]s,
  "tenantId": %[2]s, "user": {"name": %[3]s, "type": "servicePrincipal"}
}]}
`

func jsonString(text string) []byte {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return quoted
}

var azureCLIMetadata = regexp.MustCompile(`azure_cli_core-(\d+\.\d+\.\d+)`)

// installedAzureCLI returns the version of the az on PATH, or "". It reads the name of the Python
// package's metadata, because asking az takes seconds and goes online.
func installedAzureCLI() string {
	launcher, err := exec.LookPath("az")
	if err == nil {
		launcher, err = filepath.EvalSymlinks(launcher)
	}
	if err != nil {
		return ""
	}
	prefix := filepath.Dir(filepath.Dir(launcher))
	for _, layout := range []struct{ root, packages string }{
		{prefix, "lib/python3*/*-packages"},                         // Debian, pip, conda
		{prefix, "lib64/az/lib/python3*/site-packages"},             // Microsoft's RPM
		{prefix, "libexec/lib/python3*/site-packages"},              // Homebrew
		{prefix, "Lib/site-packages"},                               // Windows
		{filepath.Dir(prefix), "opt/az/lib/python3*/site-packages"}, // Microsoft's deb
	} {
		found, _ := fs.Glob(os.DirFS(layout.root), layout.packages+"/azure_cli_core-*")
		if match := azureCLIMetadata.FindStringSubmatch(strings.Join(found, " ")); match != nil {
			return match[1]
		}
	}
	return ""
}

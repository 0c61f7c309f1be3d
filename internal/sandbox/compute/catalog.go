package compute

import (
	"maps"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

// extensionCatalog holds the versions of well-known extensions, by publisher and
// type. az reads it when no version is given. Any other extension is accepted too.
var extensionCatalog = map[string]map[string][]string{
	"Microsoft.Azure.Diagnostics":   {"IaaSDiagnostics": {"1.22.0"}, "LinuxDiagnostic": {"3.0.141", "4.0.51"}},
	"Microsoft.Azure.Extensions":    {"CustomScript": {"2.0.7", "2.1.10"}},
	"Microsoft.Azure.Monitor":       {"AzureMonitorLinuxAgent": {"1.33.1"}, "AzureMonitorWindowsAgent": {"1.30.0"}},
	"Microsoft.Azure.ServiceFabric": {"ServiceFabricLinuxNode": {"1.1.0", "2.0.0"}, "ServiceFabricNode": {"1.1.0"}},
	"Microsoft.Compute":             {"CustomScriptExtension": {"1.10.17"}, "JsonADDomainExtension": {"1.3.6"}},
	"Microsoft.ManagedServices":     {"ApplicationHealthLinux": {"1.0.3", "2.0.12"}, "ApplicationHealthWindows": {"1.0.5", "2.0.16"}},
	"Microsoft.OSTCExtensions":      {"LinuxDiagnostic": {"2.3.9029"}, "VMAccessForLinux": {"1.5.19"}},
}

func (p *Provider) routeCatalog() {
	const (
		publishers = arm.InSubscription + "/providers/" + namespace + "/locations/{location}/publishers"
		types      = publishers + "/{publisher}/artifacttypes/vmextension/types"
	)
	list := func(pattern string, names func(*arm.Request) []string) {
		p.cloud.Handle("GET "+pattern, func(r *arm.Request) (*arm.Response, error) {
			entries := []any{}
			for _, name := range names(r) {
				entries = append(entries, arm.Doc{"name": name, "location": r.Param("location"), "id": r.Path + "/" + name})
			}
			return arm.OK(entries), nil
		})
	}
	list(publishers, func(*arm.Request) []string { return slices.Sorted(maps.Keys(extensionCatalog)) })
	list(types, func(r *arm.Request) []string {
		return slices.Sorted(maps.Keys(lookUp(extensionCatalog, r.Param("publisher"))))
	})
	list(types+"/{type}/versions", func(r *arm.Request) []string {
		return lookUp(lookUp(extensionCatalog, r.Param("publisher")), r.Param("type"))
	})
}

// lookUp reads a map as ARM would, ignoring case.
func lookUp[T any](entries map[string]T, name string) (found T) {
	for key, value := range entries {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return found
}

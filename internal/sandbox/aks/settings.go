package aks

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

const (
	defaultSize  = "Standard_D4ds_v5"
	defaultSurge = "10%"
	spotLabel    = "kubernetes.azure.com/scalesetpriority"
	spotTaint    = spotLabel + "=spot:NoSchedule"
)

// fixedProperties can be changed only by making a new pool.
var fixedProperties = []string{
	"vmSize", "maxPods", "osDiskSizeGB", "osDiskType", "availabilityZones", "vnetSubnetID", "podSubnetID", "osType",
	"scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice", "kubeletConfig", "linuxOSConfig",
	"enableEncryptionAtHost", "enableNodePublicIP", "enableUltraSSD", "nodePublicIPPrefixID",
	"gpuInstanceProfile", "hostGroupID", "proximityPlacementGroupID", "capacityReservationGroupID",
}

// reimagingProperties are changed in place, by an upgrade of every node.
var reimagingProperties = []string{"currentOrchestratorVersion", "osSKU", "enableFIPS"}

func isWindows(settings arm.Doc) bool    { return settings.String("osType") == "Windows" }
func isSystem(settings arm.Doc) bool     { return settings.String("mode") == "System" }
func isSpot(settings arm.Doc) bool       { return settings.String("scaleSetPriority") == "Spot" }
func isStopped(settings arm.Doc) bool    { return settings.String("powerState.code") == "Stopped" }
func isAutoscaled(settings arm.Doc) bool { return settings.Bool("enableAutoScaling") }

// newSettings returns a new pool's properties: those sent, and AKS's defaults.
func (c *cluster) newSettings(sent arm.Doc) arm.Doc {
	defaults := arm.Doc{
		"count": 1, "vmSize": defaultSize, "osDiskSizeGB": defaultDiskSize(cmp.Or(sent.String("vmSize"), defaultSize)),
		"osDiskType": "Managed", "kubeletDiskType": "OS", "maxPods": c.defaultMaxPods(), "type": "VirtualMachineScaleSets",
		"enableAutoScaling": false, "scaleDownMode": "Delete", "powerState": arm.Doc{"code": "Running"},
		"orchestratorVersion": c.doc.String("properties.kubernetesVersion"), "enableNodePublicIP": false,
		"mode": "User", "osType": "Linux", "osSKU": "Ubuntu", "enableFIPS": false,
		"securityProfile": arm.Doc{"enableVTPM": false, "enableSecureBoot": false}, "upgradeSettings": arm.Doc{},
	}
	if isWindows(sent) {
		defaults["osSKU"] = "Windows2022"
	}
	if !sent.Has("upgradeSettings") && !isSpot(sent) && c.cloud.On(switches.DefaultSurgeReported) {
		defaults.Set("upgradeSettings.maxSurge", defaultSurge)
	}
	if len(c.pools) > 0 && c.pools[0].settings.Has("vnetSubnetID") {
		defaults["vnetSubnetID"] = c.pools[0].settings["vnetSubnetID"]
	}
	settings := defaults.Merge(sent)
	settings["currentOrchestratorVersion"] = resolveVersion(settings.String("orchestratorVersion"), c.version())
	settings["nodeImageVersion"] = nodeImage(settings, c.cloud.Clock.Now())
	return normalise(settings)
}

// updatedSettings returns the pool's properties after a PUT. What is left out
// stays, except that leaving out the autoscaler switches it off.
func (p *pool) updatedSettings(sent arm.Doc, controlPlane string) (arm.Doc, error) {
	old := p.settings
	settings := old.Clone()
	settings.Delete("minCount", "maxCount")
	settings["enableAutoScaling"] = false
	maps.Copy(settings, sent.Clone())
	for _, sticky := range []string{"upgradeSettings.drainTimeoutInMinutes", "upgradeSettings.undrainableNodeBehavior", "powerState.code"} {
		if old.Has(sticky) {
			settings.Default(sticky, old.Get(sticky))
		}
	}
	normalise(settings)
	for _, name := range fixedProperties {
		if essence(settings[name]) != essence(old[name]) {
			return nil, fixed("properties." + name)
		}
	}
	if isStopped(old) || isStopped(settings) || isAutoscaled(settings) && p.cloud.On(switches.AutoscaledCountIgnored) {
		settings["count"] = old["count"]
	}
	if wanted := settings.String("orchestratorVersion"); !strings.HasPrefix(old.String("currentOrchestratorVersion"), wanted+".") {
		settings["currentOrchestratorVersion"] = resolveVersion(wanted, controlPlane)
	}
	if needsNewImage(old, settings) {
		settings["nodeImageVersion"] = nodeImage(settings, p.cloud.Clock.Now())
	}
	return settings, nil
}

func needsNewImage(old, settings arm.Doc) bool {
	return slices.ContainsFunc(reimagingProperties, func(name string) bool { return essence(old[name]) != essence(settings[name]) })
}

// normalise adds what AKS adds to a Spot pool, and drops what it does not echo.
func normalise(settings arm.Doc) arm.Doc {
	if isSpot(settings) {
		settings.Default("scaleSetEvictionPolicy", "Delete")
		settings.Default("spotMaxPrice", json.Number("-1"))
		settings["nodeLabels"] = settings.Doc("nodeLabels").Merge(arm.Doc{spotLabel: "spot"})
		if taints := settings.Strings("nodeTaints"); !slices.Contains(taints, spotTaint) {
			settings["nodeTaints"] = arm.Array(append(taints, spotTaint))
		}
	} else {
		settings.Delete("scaleSetPriority", "scaleSetEvictionPolicy", "spotMaxPrice")
	}
	for _, name := range []string{"nodeLabels", "nodeTaints", "nodeInitializationTaints", "tags", "availabilityZones"} {
		if text := arm.Canonical(settings[name]); text == "{}" || text == "[]" {
			delete(settings, name)
		}
	}
	return settings
}

// essence is equal for values that mean the same. It ignores letter case and
// the order of arrays, and is "" for false and for what is empty.
func essence(value any) string {
	var parts []string
	switch value := value.(type) {
	case arm.Doc:
		for name, item := range value {
			if text := essence(item); text != "" {
				parts = append(parts, name+":("+text+")")
			}
		}
	case []any:
		for _, item := range value {
			parts = append(parts, essence(item))
		}
	case json.Number:
		number, _ := value.Float64()
		return arm.Canonical(number)
	case string:
		return strings.ToLower(value)
	default:
		if value != nil && value != false {
			return arm.Canonical(value)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, ",")
}

var coresInSize = regexp.MustCompile(`_[A-Za-z]+(\d+)`)

// defaultDiskSize grows with the number of cores in a size's name.
func defaultDiskSize(vmSize string) int {
	cores := 0
	if match := coresInSize.FindStringSubmatch(vmSize); match != nil {
		cores, _ = strconv.Atoi(match[1])
	}
	switch {
	case cores >= 64:
		return 1024
	case cores >= 16:
		return 512
	case cores >= 8:
		return 256
	default:
		return 128
	}
}

func (c *cluster) defaultMaxPods() int {
	network := c.doc.Doc("properties.networkProfile")
	switch plugin := strings.ToLower(network.String("networkPlugin")); {
	case plugin == "kubenet":
		return 110
	case plugin == "azure" && !strings.EqualFold(network.String("networkPluginMode"), "overlay"):
		return 30
	default:
		return 250
	}
}

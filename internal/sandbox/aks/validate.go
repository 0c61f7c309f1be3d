package aks

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

const (
	maxNodes       = 1000
	maxPools       = 100
	maxLinuxName   = 12
	maxWindowsName = 6
	minSystemPods  = 30
)

var poolName = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

// checkPool refuses settings that no pool can have.
func checkPool(name string, settings arm.Doc, controlPlane string) error {
	longest := maxLinuxName
	if isWindows(settings) {
		longest = maxWindowsName
	}
	switch {
	case !poolName.MatchString(name) || len(name) > longest:
		return invalid("agentPoolProfile.name", "The agent pool name '%s' must be up to %d lowercase letters and digits, and start with a letter.", name, longest)
	case isWindows(settings) != strings.HasPrefix(settings.String("osSKU"), "Windows"):
		return invalid("properties.osSKU", "The OS SKU '%s' does not go with the OS type '%s'.", settings.String("osSKU"), settings.String("osType"))
	case compareVersions(settings.String("currentOrchestratorVersion"), controlPlane) > 0:
		return refusal(http.StatusBadRequest, "NodePoolMcVersionIncompatible",
			"The node pool version %s is greater than the control plane version %s.", settings.String("currentOrchestratorVersion"), controlPlane)
	}
	for _, check := range []func(arm.Doc) error{checkAutoscaler, checkUpgradeSettings, checkSystemPool} {
		if err := check(settings); err != nil {
			return err
		}
	}
	return nil
}

func checkAutoscaler(settings arm.Doc) error {
	for _, bound := range []string{"minCount", "maxCount"} {
		if settings.Has(bound) != isAutoscaled(settings) {
			return invalid("properties."+bound, "%s must be set when the autoscaler is enabled, and null when it is not.", bound)
		}
	}
	if settings.Int("minCount") > settings.Int("maxCount") {
		return invalid("properties.minCount", "minCount must not be greater than maxCount.")
	}
	return nil
}

func checkUpgradeSettings(settings arm.Doc) error {
	surge := settings.String("upgradeSettings.maxSurge")
	unavailable := nodesIn(settings.String("upgradeSettings.maxUnavailable"), maxNodes) > 0
	switch {
	case isSpot(settings) && (surge != "" || unavailable):
		return invalid("properties.upgradeSettings", "A Spot pool cannot set maxSurge or maxUnavailable.")
	case isSystem(settings) && unavailable:
		return invalid("properties.upgradeSettings.maxUnavailable", "A system pool cannot set maxUnavailable.")
	case surge != "" && nodesIn(surge, maxNodes) == 0 && !unavailable:
		return invalid("properties.upgradeSettings.maxSurge", "maxSurge and maxUnavailable cannot both be 0.")
	default:
		return nil
	}
}

func checkSystemPool(settings arm.Doc) error {
	switch {
	case !isSystem(settings):
		return nil
	case isWindows(settings):
		return invalid("properties.osType", "A system pool must run Linux.")
	case isSpot(settings):
		return invalid("properties.scaleSetPriority", "A system pool cannot be a Spot pool.")
	case strings.HasPrefix(strings.ToLower(settings.String("vmSize")), "standard_b"):
		return invalid("properties.vmSize", "A system pool cannot use a B-series size.")
	case settings.Int("maxPods") < minSystemPods:
		return invalid("properties.maxPods", "A system pool must allow at least %d pods on a node.", minSystemPods)
	case settings.Int("count") == 0 && !isAutoscaled(settings):
		return invalid("properties.count", "A system pool must have at least one node.")
	case settings.Int("minCount") == 0 && isAutoscaled(settings):
		return invalid("properties.minCount", "A system pool must have a minCount of at least 1.")
	case isStopped(settings):
		return notAllowed("A system pool cannot be stopped.")
	default:
		return nil
	}
}

// checkSystemPoolRemains refuses changes that would leave the cluster with no
// system pool. A pool that is to be deleted maps to nil.
func (c *cluster) checkSystemPoolRemains(changes map[*pool]arm.Doc) error {
	if slices.ContainsFunc(c.pools, func(p *pool) bool {
		settings, changes := changes[p]
		return !p.doomed && (isSystem(settings) || !changes && isSystem(p.settings))
	}) {
		return nil
	}
	return notAllowed("There has to be at least one system agent pool.")
}

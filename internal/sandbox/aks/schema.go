package aks

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

// reader returns a property's value as AKS stores it, or false if AKS would refuse it.
type reader func(sent any) (any, bool)

// poolSchema covers the pool properties that the sandbox acts on. Others are stored as they come.
var poolSchema = map[string]reader{
	"count":                  between(0, maxNodes),
	"minCount":               between(0, maxNodes),
	"maxCount":               between(0, maxNodes),
	"maxPods":                between(10, 250),
	"osDiskSizeGB":           between(30, 2048),
	"enableAutoScaling":      is[bool],
	"enableEncryptionAtHost": is[bool],
	"enableFIPS":             is[bool],
	"enableNodePublicIP":     is[bool],
	"enableUltraSSD":         is[bool],
	"vmSize":                 is[string],
	"vnetSubnetID":           is[string],
	"podSubnetID":            is[string],
	"spotMaxPrice":           is[json.Number],
	"orchestratorVersion":    version,
	"availabilityZones":      texts,
	"nodeTaints":             texts,
	"nodeLabels":             textsByName,
	"tags":                   textsByName,
	"kubeletConfig":          is[arm.Doc],
	"linuxOSConfig":          is[arm.Doc],
	"powerState":             is[arm.Doc],
	"securityProfile":        is[arm.Doc],
	"upgradeSettings":        is[arm.Doc],

	"mode":                      oneOf("System", "User", "Gateway"),
	"osType":                    oneOf("Linux", "Windows"),
	"osDiskType":                oneOf("Managed", "Ephemeral"),
	"osSKU":                     is[string],
	"kubeletDiskType":           oneOf("OS", "Temporary"),
	"scaleDownMode":             oneOf("Delete", "Deallocate"),
	"scaleSetPriority":          oneOf("Regular", "Spot"),
	"scaleSetEvictionPolicy":    oneOf("Delete", "Deallocate"),
	"powerState.code":           oneOf("Running", "Stopped"),
	"securityProfile.sshAccess": oneOf("LocalUser", "Disabled", "EntraId"),

	"upgradeSettings.maxSurge":                  amount,
	"upgradeSettings.maxUnavailable":            amount,
	"upgradeSettings.drainTimeoutInMinutes":     between(5, 1440),
	"upgradeSettings.nodeSoakDurationInMinutes": between(0, 30),
	"upgradeSettings.undrainableNodeBehavior":   oneOf("Cordon", "Schedule"),
}

// zeroMeansDefault are the numbers for which clients send 0 to mean "unset".
var zeroMeansDefault = []string{"osDiskSizeGB", "maxPods", "upgradeSettings.drainTimeoutInMinutes"}

// readPool returns the properties that a client sent, without those that are unset or read-only.
func readPool(properties arm.Doc) (arm.Doc, error) {
	sent := arm.Doc{}.Merge(properties)
	sent.Delete("name", "provisioningState", "currentOrchestratorVersion", "nodeImageVersion", "eTag", "status")
	maps.DeleteFunc(sent, func(_ string, value any) bool { return value == "" })
	for _, path := range slices.Sorted(maps.Keys(poolSchema)) {
		value := sent.Get(path)
		if value == nil || value == "" || value == json.Number("0") && slices.Contains(zeroMeansDefault, path) {
			sent.Delete(path)
			continue
		}
		stored, ok := poolSchema[path](value)
		if !ok {
			return nil, invalid("properties."+path, "The value %.100s of parameter %s is invalid.", arm.Canonical(value), path)
		}
		sent.Set(path, stored)
	}
	return sent, arm.CheckTags(sent)
}

func is[T any](sent any) (any, bool) {
	_, ok := sent.(T)
	return sent, ok
}

func between(least, most int) reader {
	return func(sent any) (any, bool) {
		number, _ := sent.(json.Number)
		n, err := strconv.Atoi(number.String())
		return n, err == nil && n >= least && n <= most
	}
}

func oneOf(choices ...string) reader {
	return func(sent any) (any, bool) {
		text, _ := sent.(string)
		i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
		return choices[max(i, 0)], i >= 0
	}
}

func version(sent any) (any, bool) {
	text, _ := sent.(string)
	return text, versionPattern.MatchString(text)
}

func texts(sent any) (any, bool) {
	array, ok := sent.([]any)
	return sent, ok && !slices.ContainsFunc(array, notText)
}

func textsByName(sent any) (any, bool) {
	object, ok := sent.(arm.Doc)
	return sent, ok && !slices.ContainsFunc(slices.Collect(maps.Values(object)), notText)
}

func notText(value any) bool {
	_, ok := value.(string)
	return !ok
}

// amount reads a count or a percentage.
func amount(sent any) (any, bool) {
	text, _ := sent.(string)
	digits, percent := strings.CutSuffix(text, "%")
	n, err := strconv.Atoi(digits)
	return text, err == nil && n >= 0 && n <= maxNodes && (!percent || n <= 100)
}

// nodesIn returns how many nodes an amount stands for, rounding up.
func nodesIn(amount string, total int) int {
	digits, percent := strings.CutSuffix(amount, "%")
	n, _ := strconv.Atoi(digits)
	if percent {
		return (n*total + 99) / 100
	}
	return n
}

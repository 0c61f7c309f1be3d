package compute

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

// Paths to the entries of arrays, in the form that each takes.
const (
	nics       = profilePath + "." + nicsPath + "[]"
	ipConfigs  = nics + ".properties.ipConfigurations[]"
	osDisk     = profilePath + ".storageProfile.osDisk"
	dataDisks  = profilePath + ".storageProfile.dataDisks[]"
	osProfile  = profilePath + ".osProfile"
	extensions = extensionsPath + "[]"

	osUpgradePolicy = "properties.upgradePolicy.automaticOSUpgradePolicy"
	rollingPolicy   = "properties.upgradePolicy.rollingUpgradePolicy"
)

// maxEntries is the sandbox's own limit on a set's lists, far above any real one.
const maxEntries = 100

// each visits the objects at a path, in which "name[]" stands for every entry of an array.
func each(doc arm.Doc, path string, visit func(arm.Doc)) {
	array, rest, nested := strings.Cut(path, "[]")
	switch {
	case nested:
		for _, entry := range doc.Docs(array) {
			each(entry, strings.TrimPrefix(rest, "."), visit)
		}
	case path == "":
		visit(doc)
	case doc.Doc(path) != nil:
		visit(doc.Doc(path))
	}
}

// reader returns a value in Azure's spelling, and whether it could be read at all.
type reader func(any) (any, bool)

func text(value any) (any, bool) {
	if number, ok := value.(json.Number); ok {
		return number.String(), true
	}
	_, ok := value.(string)
	return value, ok
}

func object(value any) (any, bool) {
	_, ok := value.(arm.Doc)
	return value, ok
}

func truth(value any) (any, bool) {
	parsed, err := strconv.ParseBool(strings.Trim(arm.Canonical(value), `"`))
	return parsed, err == nil
}

func whole(value any) (any, bool) {
	parsed, err := strconv.ParseInt(strings.Trim(arm.Canonical(value), `"`), 10, 32)
	return int(parsed), err == nil
}

// listOf reads an array of at most so many items.
func listOf(most int, read reader) reader {
	return func(value any) (any, bool) {
		items, ok := value.([]any)
		ok = ok && len(items) <= most
		for i := 0; ok && i < len(items); i++ {
			items[i], ok = read(items[i])
		}
		return items, ok
	}
}

func oneOf(choices ...string) reader {
	return func(value any) (any, bool) {
		sent, _ := value.(string)
		for _, choice := range choices {
			if strings.EqualFold(strings.ReplaceAll(choice, " ", ""), strings.ReplaceAll(sent, " ", "")) {
				return choice, true
			}
		}
		return value, false
	}
}

var (
	objects      = listOf(maxEntries, object)
	caching      = oneOf("None", "ReadOnly", "ReadWrite")
	createOption = oneOf("FromImage", "Empty", "Attach", "Copy", "Restore")
	storageType  = oneOf("Standard_LRS", "Premium_LRS", "StandardSSD_LRS", "UltraSSD_LRS", "Premium_ZRS", "StandardSSD_ZRS", "PremiumV2_LRS")
)

// shape gives the types of the properties that the sandbox acts on, parents
// first. Any other property is stored as it was sent.
var shape = []struct {
	at, keys string
	read     reader
}{
	{"", "sku plan identity properties", object},
	{"", "location", text},
	{"", "zones", listOf(maxEntries, text)},
	{"sku", "name tier", text},
	{"sku", "capacity", whole},
	{"identity", "type", oneOf("None", "SystemAssigned", "UserAssigned", "SystemAssigned, UserAssigned")},
	{"identity", "userAssignedIdentities", object},
	{"properties", "upgradePolicy virtualMachineProfile automaticRepairsPolicy scaleInPolicy additionalCapabilities", object},
	{"properties", "overprovision singlePlacementGroup zoneBalance doNotRunExtensionsOnOverprovisionedVMs", truth},
	{"properties", "platformFaultDomainCount", whole},
	{"properties", "orchestrationMode", oneOf(uniform, flexible)},
	{"properties.upgradePolicy", "mode", oneOf(manual, automatic, rolling)},
	{"properties.upgradePolicy", "rollingUpgradePolicy automaticOSUpgradePolicy", object},
	{osUpgradePolicy, "enableAutomaticOSUpgrade disableAutomaticRollback", truth},
	{rollingPolicy, "maxBatchInstancePercent maxUnhealthyInstancePercent maxUnhealthyUpgradedInstancePercent", whole},
	{rollingPolicy, "maxSurge enableCrossZoneUpgrade prioritizeUnhealthyInstances rollbackFailedInstancesOnPolicyBreach", truth},
	{rollingPolicy, "pauseTimeBetweenBatches", text},
	{"properties.automaticRepairsPolicy", "enabled", truth},
	{"properties.automaticRepairsPolicy", "gracePeriod", text},
	{"properties.automaticRepairsPolicy", "repairAction", oneOf("Replace", "Restart", "Reimage")},
	{"properties.scaleInPolicy", "rules", listOf(1, oneOf("Default", "OldestVM", "NewestVM"))},
	{"properties.scaleInPolicy", "forceDeletion", truth},
	{"properties.spotRestorePolicy", "enabled", truth},
	{"properties.additionalCapabilities", "ultraSSDEnabled hibernationEnabled", truth},
	{profilePath, "osProfile storageProfile networkProfile extensionProfile diagnosticsProfile securityProfile", object},
	{profilePath, "userData licenseType", text},
	{profilePath, "priority", oneOf("Regular", "Low", "Spot")},
	{profilePath, "evictionPolicy", oneOf("Deallocate", "Delete")},
	{profilePath + ".diagnosticsProfile.bootDiagnostics", "enabled", truth},
	{profilePath + ".scheduledEventsProfile.terminateNotificationProfile", "enable", truth},
	{profilePath + ".scheduledEventsProfile.osImageNotificationProfile", "enable", truth},
	{osProfile, "computerNamePrefix adminUsername adminPassword customData", text},
	{osProfile, "linuxConfiguration windowsConfiguration", object},
	{osProfile, "secrets", objects},
	{osProfile + ".linuxConfiguration", "disablePasswordAuthentication provisionVMAgent", truth},
	{osProfile + ".linuxConfiguration.ssh", "publicKeys", objects},
	{osProfile + ".windowsConfiguration", "enableAutomaticUpdates provisionVMAgent", truth},
	{profilePath + ".storageProfile", "imageReference osDisk", object},
	{profilePath + ".storageProfile", "dataDisks", objects},
	{profilePath + ".storageProfile", "diskControllerType", oneOf("SCSI", "NVMe")},
	{profilePath + "." + imagePath, "publisher offer sku version id", text},
	{osDisk, "osType", oneOf("Linux", "Windows")},
	{osDisk, "caching", caching},
	{osDisk, "createOption", createOption},
	{osDisk, "diskSizeGB", whole},
	{osDisk + ".managedDisk", "storageAccountType", storageType},
	{dataDisks, "caching", caching},
	{dataDisks, "createOption", createOption},
	{dataDisks, "lun diskSizeGB diskIOPSReadWrite diskMBpsReadWrite", whole},
	{dataDisks + ".managedDisk", "storageAccountType", storageType},
	{profilePath + ".networkProfile", "healthProbe", object},
	{profilePath + ".networkProfile", "networkInterfaceConfigurations", objects},
	{nics, "properties", object},
	{nics + ".properties", "primary enableAcceleratedNetworking enableIPForwarding", truth},
	{nics + ".properties", "ipConfigurations", objects},
	{ipConfigs + ".properties", "primary", truth},
	{ipConfigs + ".properties", "privateIPAddressVersion", oneOf("IPv4", "IPv6")},
	{profilePath + ".applicationProfile", "galleryApplications", objects},
	{profilePath + ".extensionProfile", "extensions", objects},
	{extensions, "name", text},
	{extensions, "properties", object},
	{extensions + ".properties", "publisher type typeHandlerVersion forceUpdateTag", text},
	{extensions + ".properties", "autoUpgradeMinorVersion enableAutomaticUpgrade suppressFailures", truth},
	{extensions + ".properties", "provisionAfterExtensions", listOf(maxEntries, text)},
}

// freeForm reports whether a property's keys are the user's own.
func freeForm(key string) bool {
	return key == "tags" || key == "settings" || key == "protectedSettings" || key == "userAssignedIdentities"
}

// children returns the objects that a value is or holds.
func children(value any) []arm.Doc {
	if doc, ok := value.(arm.Doc); ok {
		return []arm.Doc{doc}
	}
	return arm.Doc{"items": value}.Docs("items")
}

// lowerInitials respells properties that were sent with a capital, which Azure accepts.
func lowerInitials(doc arm.Doc) {
	for _, key := range slices.Collect(maps.Keys(doc)) {
		value := doc[key]
		if key != "" && key[0] >= 'A' && key[0] <= 'Z' {
			delete(doc, key)
			key = strings.ToLower(key[:1]) + key[1:]
			doc[key] = value
		}
		if !freeForm(key) {
			for _, child := range children(value) {
				lowerInitials(child)
			}
		}
	}
}

// normalise rewrites a request's values in Azure's spelling, and refuses one of the wrong type.
func normalise(sent arm.Doc) (err error) {
	lowerInitials(sent)
	for _, rule := range shape {
		each(sent, rule.at, func(doc arm.Doc) {
			for key := range strings.FieldsSeq(rule.keys) {
				// azurerm sends "" for what is unset. Only these two are cleared by it.
				if doc[key] == "" && key != "userData" && key != "licenseType" {
					delete(doc, key)
				}
				if doc[key] == nil || err != nil {
					continue
				}
				var ok bool
				if doc[key], ok = rule.read(doc[key]); !ok {
					path := strings.TrimPrefix(rule.at+"."+key, ".")
					err = arm.InvalidParameter(path, "The value of parameter '%s' is invalid.", path)
				}
			}
		})
	}
	return err
}

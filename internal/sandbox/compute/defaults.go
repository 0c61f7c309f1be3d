package compute

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

const (
	terminateNotice = "scheduledEventsProfile.terminateNotificationProfile"
	imageNotice     = "scheduledEventsProfile.osImageNotificationProfile"

	smallImageGB   = 30
	windowsImageGB = 127
)

var (
	// secondGeneration matches the names that publishers give Hyper-V generation 2 images.
	secondGeneration = regexp.MustCompile(`(?i)gen2|-g2|azure-edition`)
	// premiumSize matches sizes with an "s" among their features, such as DS1_v2 and D2as_v5.
	premiumSize = regexp.MustCompile(`(?i)^standard_([a-z]+s\d|[a-z]+[\d-]+[a-z]*s)`)
)

// fill gives the objects at a path the values that they lack.
func fill(doc arm.Doc, path string, values arm.Doc) {
	each(doc, path, func(found arm.Doc) {
		for key, value := range values.Clone() {
			found.Default(key, value)
		}
	})
}

// addDefaults fills in what Azure does. Doing it twice changes nothing.
func addDefaults(doc arm.Doc) {
	doc.Default("properties.orchestrationMode", uniform)
	doc.Set("location", arm.Location(doc.String("location")))
	tier := "Standard"
	if strings.HasPrefix(doc.String("sku.name"), "Basic_") {
		tier = "Basic"
	}
	fill(doc, "sku", arm.Doc{"tier": tier})
	if doc.Has(profilePath) {
		doc.Default("properties.upgradePolicy.mode", manual)
		profileDefaults(doc)
	}
	if isFlexible(doc) {
		flexibleDefaults(doc)
	} else {
		uniformDefaults(doc)
	}
	fill(doc, osUpgradePolicy, arm.Doc{"enableAutomaticOSUpgrade": false, "disableAutomaticRollback": false, "useRollingUpgradePolicy": false})
	if doc.String(modePath) == rolling || doc.Bool(osUpgradePolicy+".enableAutomaticOSUpgrade") {
		doc.Default(rollingPolicy, arm.Doc{})
	}
	fill(doc, rollingPolicy, defaultRollingPolicy())
	// Azure answers an empty profile with an empty list (recorded), and azurerm's import counts on that.
	fill(doc, profilePath+".extensionProfile", arm.Doc{"extensions": []any{}})
	fill(doc, "properties.automaticRepairsPolicy", arm.Doc{"enabled": false, "gracePeriod": "PT10M", "repairAction": "Replace"})
	for _, path := range []string{"properties.additionalCapabilities", "plan"} {
		if len(doc.Doc(path)) == 0 {
			doc.Delete(path)
		}
	}
	tidyIdentity(doc)
}

func defaultRollingPolicy() arm.Doc {
	return arm.Doc{
		"maxBatchInstancePercent": 20, "maxUnhealthyInstancePercent": 20,
		"maxUnhealthyUpgradedInstancePercent": 20, "pauseTimeBetweenBatches": "PT0S",
		"maxSurge": false, "rollbackFailedInstancesOnPolicyBreach": false,
	}
}

func uniformDefaults(doc arm.Doc) {
	fill(doc, "properties", arm.Doc{
		"overprovision": true, "doNotRunExtensionsOnOverprovisionedVMs": false,
		"singlePlacementGroup": len(doc.Strings("zones")) < 2 && doc.Int("sku.capacity") <= placementGroupSize,
	})
	fill(doc, nics+".properties", arm.Doc{"enableAcceleratedNetworking": false})
	if len(doc.Strings("zones")) > 1 {
		doc.Default("properties.zoneBalance", false)
	}
	domains := 1
	if doc.Bool("properties.singlePlacementGroup") && !isSpot(doc.Doc(profilePath)) {
		domains = 5
	}
	doc.Default("properties.platformFaultDomainCount", domains)
}

func flexibleDefaults(doc arm.Doc) {
	fill(doc, "properties", arm.Doc{"singlePlacementGroup": false, "platformFaultDomainCount": 1})
	if !doc.Has(profilePath) {
		return
	}
	doc.Default("properties.constrainedMaximumCapacity", false)
	for _, disks := range []string{osDisk, dataDisks} {
		fill(doc, disks, arm.Doc{"deleteOption": "Delete"})
	}
	fill(doc, nics+".properties", arm.Doc{"deleteOption": "Delete", "auxiliaryMode": "None", "auxiliarySku": "None"})
	fill(doc, ipConfigs+".properties", arm.Doc{
		"applicationSecurityGroups": []any{}, "applicationGatewayBackendAddressPools": []any{}, "loadBalancerBackendAddressPools": []any{},
	})
	fill(doc, osProfile+".linuxConfiguration", arm.Doc{"patchSettings.patchMode": "ImageDefault", "patchSettings.assessmentMode": "ImageDefault"})
	fill(doc, osProfile+".windowsConfiguration", arm.Doc{"patchSettings.patchMode": "AutomaticByOS", "patchSettings.assessmentMode": "ImageDefault"})
}

func profileDefaults(doc arm.Doc) {
	profile := doc.Doc(profilePath)
	diskDefaults(doc)
	fill(doc, osProfile, arm.Doc{"secrets": []any{}, "allowExtensionOperations": true, "requireGuestProvisionSignal": true})
	if doc.String(osDisk+".osType") == "Windows" {
		fill(doc, osProfile, arm.Doc{"windowsConfiguration.provisionVMAgent": true, "windowsConfiguration.enableAutomaticUpdates": true})
	} else {
		fill(doc, osProfile, arm.Doc{"linuxConfiguration.provisionVMAgent": true, "linuxConfiguration.disablePasswordAuthentication": false})
	}
	fill(doc, nics+".properties", arm.Doc{"enableIPForwarding": false, "disableTcpStateTracking": false, "dnsSettings.dnsServers": []any{}})
	fill(doc, ipConfigs+".properties", arm.Doc{"privateIPAddressVersion": "IPv4"})
	fill(doc, ipConfigs+".properties.publicIPAddressConfiguration", arm.Doc{
		"properties.idleTimeoutInMinutes": 4, "properties.ipTags": []any{}, "properties.publicIPAddressVersion": "IPv4",
	})
	fill(doc, extensions+".properties", arm.Doc{"autoUpgradeMinorVersion": false})
	fill(profile, "applicationProfile.galleryApplications[]", arm.Doc{
		"manuallyManaged": false, "enableAutomaticUpgrade": false, "treatFailureAsDeploymentFailure": false,
	})
	switch profile.String("priority") {
	case "Spot":
		fill(profile, "", arm.Doc{"evictionPolicy": "Deallocate", "billingProfile.maxPrice": json.Number("-1.0")})
	case "Low":
		profile.Default("evictionPolicy", "Deallocate")
	}
	dropSwitchedOff(profile)
	fill(profile, terminateNotice, arm.Doc{"notBeforeTimeout": "PT5M"})
	fill(profile, imageNotice, arm.Doc{"notBeforeTimeout": "PT15M"})
}

// dropSwitchedOff removes the parts of a profile that a write has turned off.
func dropSwitchedOff(profile arm.Doc) {
	for path, on := range map[string]bool{
		probePath:       profile.String(probePath+".id") != "",
		"userData":      profile.String("userData") != "",
		terminateNotice: profile.Bool(terminateNotice + ".enable"),
		imageNotice:     profile.Bool(imageNotice + ".enable"),
	} {
		if !on {
			profile.Delete(path)
		}
	}
	if profile.String("securityProfile.securityType") == "Standard" {
		profile.Delete("securityProfile.securityType", "securityProfile.uefiSettings")
	}
}

func diskDefaults(doc arm.Doc) {
	profile := doc.Doc(profilePath)
	image := imageName(profile.Doc(imagePath), "")
	os, size := "Linux", smallImageGB
	if doc.String(osDisk+".osType") == "Windows" || profile.Has("osProfile.windowsConfiguration") ||
		!profile.Has("osProfile.linuxConfiguration") && strings.Contains(strings.ToLower(image), "windows") {
		os = "Windows"
		if !strings.Contains(strings.ToLower(image), "smalldisk") {
			size = windowsImageGB
		}
	}
	doc.Default(osDisk, arm.Doc{})
	fill(doc, osDisk, arm.Doc{"osType": os, "createOption": "FromImage", "caching": "None"})
	fill(doc, osDisk+".diffDiskSettings", arm.Doc{"placement": "CacheDisk"})
	fill(doc, dataDisks, arm.Doc{"caching": "None"})
	if secondGeneration.MatchString(image) {
		profile.Default("storageProfile.diskControllerType", "SCSI")
	}
	if unmanaged := doc.Has(osDisk+".vhdContainers") || doc.Has(osDisk+".image"); unmanaged {
		return
	}
	storage := "Standard_LRS"
	if premiumSize.MatchString(doc.String("sku.name")) && !doc.Has(osDisk+".diffDiskSettings") {
		storage = "Premium_LRS"
	}
	fill(doc, osDisk, arm.Doc{"diskSizeGB": size, "managedDisk.storageAccountType": storage})
	fill(doc, dataDisks, arm.Doc{"managedDisk.storageAccountType": storage})
}

func tidyIdentity(doc arm.Doc) {
	switch kind := doc.String("identity.type"); {
	case kind == "" || kind == "None":
		doc.Delete("identity")
	case !strings.Contains(kind, "UserAssigned"):
		doc.Delete("identity.userAssignedIdentities")
	}
}

package fields

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/azscale/azscale/internal/document"
)

const (
	// maxTags is Azure's limit, less the one tag that azscale needs.
	maxTags     = 49
	maxTagValue = 256
)

// setRules hold for every kind of scale set.
var setRules = slices.Concat(guestRules, []Rule{
	{"tags", tooManyTags},
	{ExtensionsPath, clashingExtensions},
	{CapacityPath, overPlacementGroup},
	{NetworkCardsPath, notOnePrimaryCard},
	{DataDisksPath, badDataDisk},
	needs(ProfilePath+".evictionPolicy", isSpot, `is only for priority "Spot" or "Low"`),
	needs(ProfilePath+".billingProfile.maxPrice", isSpot, `is only for priority "Spot"`),
	needs("properties.zoneBalance", has("zones"), "needs zones"),
	needs(UpgradePolicyPath+".rollingUpgradePolicy.enableCrossZoneUpgrade", has("zones"), "needs zones"),
	needs(osDiskPath+".diffDiskSettings", is(osDiskPath+".caching", "ReadOnly"), `needs the disk's caching to be "ReadOnly"`),
	excludes(capacityReservationRow.Path, "properties.proximityPlacementGroup", "cannot be used with a proximity placement group"),
	excludes(capacityReservationRow.Path, "properties.singlePlacementGroup", "needs single_placement_group = false"),
})

var uniformRules = slices.Concat(setRules, []Rule{
	{ImagePath, notOneImage},
	excludes(UpgradePolicyPath+".rollingUpgradePolicy.maxSurge", "properties.overprovision", "needs overprovision = false"),
	needs(diskSecurityPath+".securityEncryptionType", has(vtpmRow.Path), "needs vtpm_enabled"),
	needs(diskSecurityPath+".diskEncryptionSet", is(diskSecurityPath+".securityEncryptionType", wholeDisk), `needs security_encryption_type = "`+wholeDisk+`"`),
	excludes(diskSecurityPath+".diskEncryptionSet", osDiskPath+".managedDisk.diskEncryptionSet", "cannot be used with disk_encryption_set_id"),
	{diskSecurityPath + ".securityEncryptionType", func(doc document.Object) string {
		return when(doc.Is(diskSecurityPath+".securityEncryptionType", wholeDisk) && (!has(secureBootRow.Path)(doc) || isOn(doc, hostEncryptionRow.Path)),
			`"`+wholeDisk+`" needs secure_boot_enabled, and cannot be used with encryption_at_host_enabled`)
	}},
})

const wholeDisk = "DiskWithVMGuestState"

// modelRules are the sign-in rules, and those that another resource's extension may satisfy.
var modelRules = slices.Concat(signInRules, []Rule{
	{ExtensionsPath, missingExtension},
	needsIf(UpgradeModePath, "Rolling", mayHaveHealthSource, needsHealthSource),
	needsIf(linuxPath+".patchSettings.patchMode", byPlatform, mayHaveHealthSource, needsHealthSource),
	needsIf(windowsPath+".patchSettings.patchMode", byPlatform, mayHaveHealthSource, needsHealthSource),
	needs(RepairsPath+".enabled", mayHaveHealthSource, needsHealthSource),
	needs(osUpgradePath+".enableAutomaticOSUpgrade", mayHaveHealthSource, needsHealthSource),
})

const needsHealthSource = "needs a health source: a load balancer probe, or an ApplicationHealth extension"

// condition is something that a document may satisfy. An unknown value does.
type condition func(doc document.Object) bool

func has(path string) condition {
	return func(doc document.Object) bool { return !doc.Known(path) || isOn(doc, path) }
}

func is(path string, choices ...string) condition {
	return func(doc document.Object) bool { return !doc.Known(path) || doc.Is(path, choices...) }
}

var isSpot = is(ProfilePath+".priority", "Spot", "Low")

// isOn reports whether a field is known to be there and not false.
func isOn(doc document.Object, path string) bool {
	return doc.Known(path) && doc.Has(path) && doc.Get(path) != false
}

func needs(path string, met condition, rule string) Rule {
	return Rule{path, func(doc document.Object) string { return when(isOn(doc, path) && !met(doc), rule) }}
}

// needsIf is needs for one value of a field.
func needsIf(path, value string, met condition, rule string) Rule {
	return Rule{path, func(doc document.Object) string { return when(doc.Is(path, value) && !met(doc), `"`+value+`" `+rule) }}
}

func excludes(path, other, rule string) Rule {
	return needs(path, func(doc document.Object) bool { return !isOn(doc, other) }, rule)
}

func when(broken bool, rule string) string {
	if broken {
		return rule
	}
	return ""
}

func mayHaveHealthSource(doc document.Object) bool {
	mayReport := func(extension document.Object) bool {
		return !extension.Known("properties.type") || isServiceFabricNode(extension)
	}
	return Traits(doc).HealthSource || !doc.Known(ExtensionsPath) || slices.ContainsFunc(doc.Objects(ExtensionsPath), mayReport)
}

func tooManyTags(doc document.Object) string {
	tags := textsIn(doc.Object("tags"))
	for name, value := range tags {
		if utf8.RuneCountInString(value) > maxTagValue {
			return fmt.Sprintf("must have values of at most %d characters, and that of %q is longer", maxTagValue, name)
		}
	}
	return when(len(tags) > maxTags, fmt.Sprintf("may have at most %d entries: Azure allows one more, which azscale needs for itself", maxTags))
}

func notOneImage(doc document.Object) string {
	byID, byName := !imageIDRow.fromDocument(doc, absent).IsNull(), doc.Has(ImagePath+".publisher")
	return when(doc.Known(ImagePath) && doc.Known(ImagePath+".publisher") && byID == byName, "or a source_image_reference block must be given, and not both")
}

func overPlacementGroup(doc document.Object) string {
	const placementGroupSize = 100
	capacity, _ := strconv.Atoi(doc.Text(CapacityPath))
	return when(capacity > placementGroupSize && doc.Bool("properties.singlePlacementGroup"), "above 100 needs single_placement_group = false")
}

func clashingExtensions(doc document.Object) string {
	byHandler := map[string]string{}
	for _, extension := range doc.Objects(ExtensionsPath) {
		name, publisher, kind := extension.Text("name"), extension.Text("properties.publisher"), extension.Text("properties.type")
		if isOn(extension, "properties.protectedSettings") && isOn(extension, "properties.protectedSettingsFromKeyVault") {
			return fmt.Sprintf("%q must not have both protected_settings and protected_settings_from_key_vault", name)
		}
		handler := strings.ToLower(publisher + "/" + kind)
		if other, taken := byHandler[handler]; taken && publisher != "" && kind != "" {
			return fmt.Sprintf("%q has the same publisher and type as %q, and Azure allows one of each", name, other)
		}
		byHandler[handler] = name
	}
	return ""
}

// missingExtension finds an extension that waits for one that will never run.
func missingExtension(doc document.Object) string {
	waiting := doc.Objects(ExtensionsPath)
	if slices.ContainsFunc(waiting, func(extension document.Object) bool { return !extension.Known("name") }) {
		return ""
	}
	var run []string
	for len(waiting) > 0 {
		blockers := func(extension document.Object) []string {
			return anyCase.without(extension.Texts("properties.provisionAfterExtensions"), run)
		}
		next := slices.IndexFunc(waiting, func(extension document.Object) bool { return len(blockers(extension)) == 0 })
		if next < 0 {
			return fmt.Sprintf("%q is to run after %q, which the set lacks or which can never run itself", waiting[0].Text("name"), blockers(waiting[0])[0])
		}
		run = append(run, waiting[next].Text("name"))
		waiting = slices.Delete(waiting, next, next+1)
	}
	return ""
}

func notOnePrimaryCard(doc document.Object) string {
	cards, primaries := doc.Objects(NetworkCardsPath), 0
	for _, card := range cards {
		if !card.Known("properties.primary") {
			return ""
		}
		if card.Bool("properties.primary") {
			primaries++
		}
	}
	return when(len(cards) > 1 && primaries != 1, "must have primary = true in exactly one block when there are several")
}

func badDataDisk(doc document.Object) string {
	isTunable := is("managedDisk.storageAccountType", "UltraSSD_LRS", "PremiumV2_LRS")
	for _, disk := range doc.Objects(DataDisksPath) {
		switch {
		case (isOn(disk, "diskIOPSReadWrite") || isOn(disk, "diskMBpsReadWrite")) && !isTunable(disk):
			return fmt.Sprintf(`with lun %s sets its IOPS or throughput, which only "UltraSSD_LRS" and "PremiumV2_LRS" disks can`, disk.Text("lun"))
		case disk.Is("managedDisk.storageAccountType", "UltraSSD_LRS") && !has(capabilitiesRow.Path+".ultraSSDEnabled")(doc):
			return fmt.Sprintf("with lun %s is an Ultra disk, which needs ultra_ssd_enabled in additional_capabilities", disk.Text("lun"))
		}
	}
	return ""
}

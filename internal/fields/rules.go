package fields

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/azscale/azscale/internal/document"
)

const (
	// maxTags is Azure's limit, less the one tag that azscale needs.
	maxTags     = 49
	maxTagValue = 256
)

var uniformRules = []Rule{
	{"tags", tooManyTags},
	{ImagePath, notOneImage},
	{"identity", identityWithoutIDs},
	{ExtensionsPath, clashingExtensions},
	{CapacityPath, overPlacementGroup},
	needs(ProfilePath+".evictionPolicy", isSpot, `is only for priority "Spot"`),
	needs(ProfilePath+".billingProfile.maxPrice", isSpot, `is only for priority "Spot"`),
	needs("properties.zoneBalance", has("zones"), "needs zones"),
	needs(UpgradePolicyPath+".rollingUpgradePolicy.enableCrossZoneUpgrade", has("zones"), "needs zones"),
	needs(osDiskPath+".diffDiskSettings", is(osDiskPath+".caching", "ReadOnly"), `needs the disk's caching to be "ReadOnly"`),
	needs(osDiskPath+".managedDisk.securityProfile.securityEncryptionType", has(securityPath+".uefiSettings.vTpmEnabled"), "needs vtpm_enabled"),
	excludes(ProfilePath+".capacityReservation.capacityReservationGroup", "properties.proximityPlacementGroup", "cannot be used with a proximity placement group"),
	excludes(ProfilePath+".capacityReservation.capacityReservationGroup", "properties.singlePlacementGroup", "needs single_placement_group = false"),
	excludes(UpgradePolicyPath+".rollingUpgradePolicy.maxSurge", "properties.overprovision", "needs overprovision = false"),
}

var linuxRules = []Rule{
	{linuxPath + ".ssh.publicKeys", keyOfOtherUser},
	{osPath + ".adminPassword", linuxWithoutSignIn},
	{osPath + ".adminPassword", weakPassword(6, 72)},
	{osPath + ".adminUsername", badUserName(64)},
	{osPath + ".computerNamePrefix", badComputerName(58)},
}

var healthSourceRules = []Rule{
	{UpgradeModePath, func(doc document.Object) string {
		return when(doc.Is(UpgradeModePath, "Rolling") && !mayHaveHealthSource(doc), `"Rolling" `+needsHealthSource)
	}},
	needs(RepairsPath+".enabled", mayHaveHealthSource, needsHealthSource),
	needs(UpgradePolicyPath+".automaticOSUpgradePolicy.enableAutomaticOSUpgrade", mayHaveHealthSource, needsHealthSource),
}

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

func identityWithoutIDs(doc document.Object) string {
	identity := doc.Object("identity")
	return when(identity != nil && identity.Is("type", "None"), `of type "UserAssigned" needs identity_ids`)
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

func keyOfOtherUser(doc document.Object) string {
	user := doc.Text(osPath + ".adminUsername")
	want := keyFilePrefix + user + keyFileSuffix
	for _, key := range doc.Objects(linuxPath + ".ssh.publicKeys") {
		if path := key.Text("path"); user != "" && path != "" && path != want {
			return fmt.Sprintf("must be for the administrator %q: Azure takes only the path %s, not %s", user, want, path)
		}
	}
	return ""
}

func linuxWithoutSignIn(doc document.Object) string {
	switch disabled := linuxPath + ".disablePasswordAuthentication"; {
	case !doc.Has(linuxPath) || !doc.Known(disabled):
		return ""
	case doc.Bool(disabled):
		return when(!has(linuxPath+".ssh.publicKeys")(doc), "cannot be used while disable_password_authentication is true, so an SSH key is required")
	default:
		return when(!has(osPath+".adminPassword")(doc), "is required when disable_password_authentication is false")
	}
}

func weakPassword(shortest, longest int) func(document.Object) string {
	banned := []string{"abc@123", "P@$$w0rd", "P@ssw0rd", "P@ssword123", "Pa$$word", "pass@word1", "Password!", "Password1", "Password22", "iloveyou!"}
	isSymbol := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return func(doc document.Object) string {
		password := doc.Text(osPath + ".adminPassword")
		classes := 0
		for _, class := range []func(rune) bool{unicode.IsLower, unicode.IsUpper, unicode.IsDigit, isSymbol} {
			if strings.ContainsFunc(password, class) {
				classes++
			}
		}
		length := utf8.RuneCountInString(password)
		return when(password != "" && (length < shortest || length > longest || classes < 3 || slices.Contains(banned, password)),
			fmt.Sprintf("must be %d to %d characters, with three of: lower case, upper case, digits and symbols, and not one that Azure bans as common", shortest, longest))
	}
}

func badUserName(longest int) func(document.Object) string {
	reserved := []string{
		"1", "123", "a", "actuser", "adm", "admin", "admin1", "admin2", "administrator", "aspnet", "backup", "console", "david", "guest", "john", "owner",
		"root", "server", "sql", "support", "support_388945a0", "sys", "test", "test1", "test2", "test3", "user", "user1", "user2", "user3", "user4", "user5",
	}
	return func(doc document.Object) string {
		name := doc.Text(osPath + ".adminUsername")
		return when(utf8.RuneCountInString(name) > longest || slices.Contains(reserved, strings.ToLower(name)),
			fmt.Sprintf("must be at most %d characters and not a name that Azure reserves, such as admin, root or user", longest))
	}
}

func badComputerName(longest int) func(document.Object) string {
	return func(doc document.Object) string {
		prefix := doc.Text(osPath + ".computerNamePrefix")
		return when(utf8.RuneCountInString(prefix) > longest || strings.ContainsAny(prefix, "\\/\"[]:|<>+=;,?*@&~!#$%^()_{}' "),
			fmt.Sprintf("(which defaults to name) must be at most %d characters, with no underscore or other symbol but a hyphen or dot, and %q is not", longest, prefix))
	}
}

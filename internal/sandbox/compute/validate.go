package compute

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

const (
	placementGroupSize = 100
	maxCustomData      = 65535
	maxInstances       = 1000
)

var (
	reservedUsers = strings.Fields(`administrator admin user user1 test user2 test1 user3 admin1 1 123 a actuser adm admin2
		aspnet backup console david guest john owner root server sql support support_388945a0 sys test2 test3 user4 user5`)
	bannedPasswords = strings.Fields(`abc@123 P@$$w0rd P@ssw0rd P@ssword123 Pa$$word pass@word1 Password! Password1 Password22 iloveyou!`)
	badWindowsName  = regexp.MustCompile("^[0-9]+$|[`~!@#$%^&*()=+_\\[\\]{}\\\\|;:.'\",<>/?]")

	// fixed are the properties that cannot change once the set exists.
	fixed = []string{
		"properties.orchestrationMode", "properties.platformFaultDomainCount",
		osProfile + ".computerNamePrefix", osProfile + ".adminUsername",
		osDisk + ".osType", osDisk + ".managedDisk.storageAccountType", profilePath + ".evictionPolicy",
	}
)

// validate returns Azure's reason to refuse a set, if it has one. Old is nil for a new set.
func validate(old, doc arm.Doc) error {
	checks := []func(arm.Doc) *arm.Error{checkBasics, checkCapacity, checkOSProfile, checkData, checkExtensions, checkUpgradePolicy, checkRepairs, checkPlacement}
	if old != nil {
		checks = slices.Insert(checks, 0, func(doc arm.Doc) *arm.Error { return checkChange(old, doc) })
	}
	for _, check := range checks {
		if refusal := check(doc); refusal != nil {
			return refusal
		}
	}
	return nil
}

func checkChange(old, doc arm.Doc) *arm.Error {
	refuse := func(path string) *arm.Error {
		target := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(path, "properties."), "virtualMachineProfile."), "storageProfile.")
		return arm.Errorf(http.StatusConflict, "PropertyChangeNotAllowed", "Changing property '%s' is not allowed.", target).At(target)
	}
	if old.String("location") != doc.String("location") {
		return arm.Errorf(http.StatusConflict, "InvalidResourceLocation", "The resource already exists in location '%s'.", old.String("location"))
	}
	for _, path := range fixed {
		if old.Has(path) && arm.Canonical(old.Get(path)) != arm.Canonical(doc.Get(path)) {
			return refuse(path)
		}
	}
	const priority, single = profilePath + ".priority", "properties.singlePlacementGroup"
	switch {
	case old.Has(profilePath) && cmp.Or(old.String(priority), "Regular") != cmp.Or(doc.String(priority), "Regular"):
		return refuse(priority)
	case !old.Bool(single) && doc.Bool(single):
		return refuse(single)
	case slices.ContainsFunc(old.Strings("zones"), func(zone string) bool { return !slices.Contains(doc.Strings("zones"), zone) }):
		return refuse("zones")
	default:
		return nil
	}
}

// checkMove refuses to put running machines in another proximity placement group.
func (s *ScaleSet) checkMove(doc arm.Doc) error {
	const group = "properties.proximityPlacementGroup.id"
	if !strings.EqualFold(s.doc.String(group), doc.String(group)) &&
		slices.ContainsFunc(s.Instances(), func(vm *Instance) bool { return vm.power != deallocated }) {
		return arm.NotAllowed("The proximity placement group of '%s' can be changed only while all its instances are deallocated.", s.Name)
	}
	return nil
}

func missing(target string) *arm.Error {
	return arm.InvalidParameter(target, "Required parameter '%s' is missing (null).", target)
}

func checkBasics(doc arm.Doc) *arm.Error {
	switch {
	case doc.String("location") == "":
		return arm.LocationRequired()
	case !doc.Has(profilePath) && (!isFlexible(doc) || doc.Int("sku.capacity") > 0):
		return missing("virtualMachineProfile")
	case doc.Has(profilePath) && doc.String("sku.name") == "":
		return missing("sku.name")
	case strings.Contains(doc.String("identity.type"), "UserAssigned") && len(doc.Doc("identity.userAssignedIdentities")) == 0:
		return arm.BadRequest("The identity ids must not be null or empty for the 'UserAssigned' identity type.")
	case doc.String(profilePath+".securityProfile.securityType") == "TrustedLaunch" && usesManagedImage(doc):
		return arm.BadRequest("Use of the TrustedLaunch setting is not supported for a managed image.")
	default:
		return nil
	}
}

func usesManagedImage(doc arm.Doc) bool {
	return strings.Contains(strings.ToLower(doc.String(profilePath+"."+imagePath+".id")), "/microsoft.compute/images/")
}

func maxCapacity(doc arm.Doc) int {
	switch {
	case doc.Bool("properties.singlePlacementGroup"):
		return placementGroupSize
	case usesManagedImage(doc):
		return 600
	default:
		return maxInstances
	}
}

func checkCapacity(doc arm.Doc) *arm.Error {
	switch capacity := doc.Int("sku.capacity"); {
	case capacity < 0:
		return arm.InvalidParameter("sku.capacity", "The capacity cannot be negative.")
	case capacity > maxCapacity(doc):
		return arm.NotAllowed("The capacity %d is above the %d that this Virtual Machine Scale Set can hold (singlePlacementGroup is %t).",
			capacity, maxCapacity(doc), doc.Bool("properties.singlePlacementGroup"))
	default:
		return nil
	}
}

func checkOSProfile(doc arm.Doc) *arm.Error {
	profile, windows := doc.Doc(osProfile), doc.String(osDisk+".osType") == "Windows"
	if profile == nil {
		return nil
	}
	maxPrefix, maxUser, minPassword, maxPassword := 58, 64, 6, 72
	if windows {
		maxPrefix, maxUser, minPassword, maxPassword = 9, 20, 8, 123
	}
	prefix, user, password := profile.String("computerNamePrefix"), profile.String("adminUsername"), profile.String("adminPassword")
	length := utf8.RuneCountInString(password)
	switch {
	case len(prefix) > maxPrefix || windows && badWindowsName.MatchString(prefix):
		return arm.InvalidParameter("computerNamePrefix",
			"The computer name prefix cannot be more than %d characters long or, on Windows, be entirely numeric or contain symbols.", maxPrefix)
	case len(user) > maxUser || arm.ContainsFold(reservedUsers, user):
		return arm.InvalidParameter("adminUsername", "The admin user name is reserved or longer than %d characters.", maxUser)
	case password != "" && (length < minPassword || length > maxPassword || characterClasses(password) < 3 || slices.Contains(bannedPasswords, password)):
		return arm.InvalidParameter("adminPassword", "The supplied password must be between %d-%d characters long, must not be a common one, "+
			"and must hold at least 3 of these: an uppercase character, a lowercase character, a digit, a special character.", minPassword, maxPassword)
	}
	for _, key := range profile.Docs("linuxConfiguration.ssh.publicKeys") {
		if want := fmt.Sprintf("/home/%s/.ssh/authorized_keys", user); key.String("path") != want {
			return arm.InvalidParameter("linuxConfiguration.ssh.publicKeys.path", "Destination path for SSH public keys is currently limited to its default value %s.", want)
		}
	}
	return nil
}

func characterClasses(password string) (classes int) {
	special := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, class := range []func(rune) bool{unicode.IsUpper, unicode.IsLower, unicode.IsDigit, special} {
		if strings.ContainsFunc(password, class) {
			classes++
		}
	}
	return classes
}

func checkData(doc arm.Doc) *arm.Error {
	for _, path := range []string{"osProfile.customData", "userData"} {
		if data, err := base64.StdEncoding.DecodeString(doc.String(profilePath + "." + path)); err != nil || len(data) > maxCustomData {
			return arm.InvalidParameter(path, "The value of '%s' must be in Base64 encoding and hold at most %d bytes.", path, maxCustomData)
		}
	}
	return nil
}

func checkExtensions(doc arm.Doc) *arm.Error {
	all, handlers := doc.Docs(extensionsPath), map[string]bool{}
	for i, extension := range all {
		name, properties := extension.String("name"), extension.Doc("properties")
		handler := properties.String("publisher") + "." + properties.String("type")
		switch {
		case name == "":
			return missing("extension.name")
		case properties.String("publisher") == "":
			return missing("extension.publisher")
		case properties.String("type") == "":
			return missing("extension.type")
		case named(all, name) != i:
			return arm.BadRequest("The extension name '%s' is used more than once.", name)
		case handlers[strings.ToLower(handler)]:
			return arm.BadRequest("Multiple VMExtensions per handler not supported for OS type '%s'. VMExtension '%s' with handler '%s' already added or specified in input.",
				doc.String(osDisk+".osType"), name, handler)
		case properties.Has("protectedSettings") && properties.Has("protectedSettingsFromKeyVault"):
			return arm.BadRequest("Extension '%s' cannot have both protectedSettings and protectedSettingsFromKeyVault.", name)
		}
		handlers[strings.ToLower(handler)] = true
		for _, needed := range properties.Strings("provisionAfterExtensions") {
			if named(all, needed) < 0 {
				return arm.BadRequest("Extension '%s' is provisioned after '%s', which is not in the model.", name, needed)
			}
		}
	}
	if len(provisioningOrder(all)) < len(all) {
		return arm.BadRequest("The extensions' provisionAfterExtensions form a cycle.")
	}
	return nil
}

// healthKnown reports whether Azure can tell the health of the set's instances.
// Service Fabric reports it for its own nodes.
func healthKnown(doc arm.Doc) bool {
	m := model{profile: doc.Doc(profilePath), extensions: doc.Docs(extensionsPath)}
	return m.hasHealthSource() || slices.ContainsFunc(m.extensions, func(extension arm.Doc) bool {
		return strings.EqualFold(extension.String("properties.publisher"), "Microsoft.Azure.ServiceFabric")
	})
}

func checkUpgradePolicy(doc arm.Doc) *arm.Error {
	switch {
	case doc.String(modePath) == rolling && !healthKnown(doc):
		return arm.BadRequest("Rolling Upgrade mode is not supported for this Virtual Machine Scale Set because a health probe or health extension was not provided.")
	case doc.Bool(osUpgradePolicy+".enableAutomaticOSUpgrade") && !healthKnown(doc):
		return arm.BadRequest("Automatic OS Upgrade is not supported for this Virtual Machine Scale Set because a health probe or health extension was not specified.")
	case !doc.Has(rollingPolicy):
		return nil
	}
	policy := doc.Doc(rollingPolicy)
	for _, limit := range []struct {
		name  string
		least int
	}{{"maxBatchInstancePercent", 5}, {"maxUnhealthyInstancePercent", 5}, {"maxUnhealthyUpgradedInstancePercent", 0}} {
		if percent := policy.Int(limit.name); percent < limit.least || percent > 100 {
			return arm.InvalidParameter(limit.name, "The value of '%s' must be between %d and 100.", limit.name, limit.least)
		}
	}
	if _, ok := span(policy.String("pauseTimeBetweenBatches")); !ok {
		return arm.InvalidParameter("pauseTimeBetweenBatches", "The pause must be an ISO 8601 duration, such as PT30S.")
	}
	return nil
}

func checkRepairs(doc arm.Doc) *arm.Error {
	if !doc.Bool(repairPolicy + ".enabled") {
		return nil
	}
	if grace, _ := span(doc.String(repairPolicy + ".gracePeriod")); grace < 10*time.Minute || grace > 90*time.Minute {
		return arm.InvalidParameter("gracePeriod", "The grace period of automatic repairs must be between 10 and 90 minutes.")
	}
	if !healthKnown(doc) {
		return arm.BadRequest("Automatic repairs is not supported for this Virtual Machine Scale Set because a health probe or health extension was not provided.")
	}
	return nil
}

func checkPlacement(doc arm.Doc) *arm.Error {
	balanced := false
	each(doc, ipConfigs+".properties", func(config arm.Doc) {
		balanced = balanced || len(config.Docs("loadBalancerBackendAddressPools")) > 0 || len(config.Docs("loadBalancerInboundNatPools")) > 0
	})
	switch probe := doc.Has(profilePath + "." + probePath); {
	case probe && isFlexible(doc):
		return arm.BadRequest("A health probe is not supported in Flexible orchestration mode. Use the application health extension.")
	case isFlexible(doc) && strings.Contains(doc.String("identity.type"), "SystemAssigned"):
		return arm.InvalidParameter("identity", "A system-assigned identity is not supported in Flexible orchestration mode.")
	case probe && !balanced:
		return arm.Errorf(http.StatusBadRequest, "CannotUseHealthProbeWithoutLoadBalancing",
			"The Virtual Machine Scale Set cannot use a probe as its health probe because its primary IP configuration does not use load balancing.")
	default:
		return nil
	}
}

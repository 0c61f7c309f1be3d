package vmss

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
)

const modelOSDiskPath = fields.ProfilePath + ".storageProfile.osDisk"

// Spec is what a model asks of every instance.
type Spec struct {
	image        document.Object
	size         string
	extensions   []document.Object
	dataDisks    []document.Object
	osDisk       document.Object
	healthSource bool
	flexible     bool
	spot         bool
	// imageIsUnknown is true in a plan whose image is not known until apply.
	imageIsUnknown bool
}

// SpecOf reads a set's document, which may be a planned one.
func SpecOf(model document.Object) Spec {
	s := Spec{
		image: model.Object(fields.ImagePath), extensions: model.Objects(fields.ExtensionsPath),
		dataDisks: model.Objects(fields.DataDisksPath), healthSource: fields.Traits(model).HealthSource,
		osDisk: model.Object(modelOSDiskPath), flexible: fields.IsFlexible(model), imageIsUnknown: !model.WhollyKnown(fields.ImagePath),
		spot: model.Is(fields.ProfilePath+".priority", "Spot", "Low"),
	}
	if !model.Is(fields.SizePath, "Mix") {
		s.size = model.Text(fields.SizePath)
	}
	return s
}

// read takes in an instance's document. stale overrides what Azure says of it.
func (s Spec) read(doc document.Object, stale bool) Instance {
	instance := Instance{Doc: doc, Instance: rollout.Instance{
		ID: InstanceID(doc), Zone: append(doc.Texts("zones"), "")[0],
		Protected: doc.Bool(ProtectionPath + ".protectFromScaleSetActions"),
		Pinned:    doc.Bool(ProtectionPath+".protectFromScaleIn") || IsAttached(doc),
		Created:   stamp(doc.Text("properties.timeCreated")),
		DiskTime:  diskTime(doc), HealthTime: stamp(doc.Text(ViewPath + ".vmHealth.status.time")),
		DiskName: doc.Text(ownOSDiskPath + ".name"), ImageVersion: runningVersion(doc.Object(ownImagePath)),
	}}
	readCondition(&instance.Instance, doc, s.healthSource, suppressedExtensions(s.extensions))
	instance.Spot = s.spot || doc.Is("properties.priority", "Spot", "Low")
	instance.Evicted = instance.Spot && isDeallocated(doc)
	if s.flexible {
		instance.OperatedAt = operatedAt(doc, instance.ProvisionedAt)
	}
	if stale || !doc.Bool(latestModelPath) {
		s.compare(&instance, stale)
	}
	s.measureDisks(&instance)
	return instance
}

// ViewGaps names the parts that a listed view should have and does not.
func (s Spec) ViewGaps(doc document.Object) []string {
	view := doc.Object(ViewPath)
	var gaps []string
	for part, expected := range map[string]bool{"statuses": true, "disks": true, "vmHealth": s.healthSource, "extensions": len(s.extensions) > 0} {
		if expected && !view.Has(part) {
			gaps = append(gaps, part)
		}
	}
	return gaps
}

// compare finds what an upgrade would change.
func (s Spec) compare(instance *Instance, stale bool) {
	doc := instance.Doc
	switch own := doc.Object(ownImagePath); {
	case s.imageIsUnknown:
		instance.Cost |= rollout.NewImage
	case own == nil || s.image == nil:
	case sameImage(own, s.image):
		instance.OnImage = strings.EqualFold(ImageName(own), ImageName(s.image))
	default:
		instance.Cost |= rollout.NewImage
		instance.Differs = append(instance.Differs, fmt.Sprintf("image (%s, not %s)", ImageName(own), ImageName(s.image)))
	}
	if own := cmp.Or(doc.Text("sku.name"), doc.Text("properties.hardwareProfile.vmSize")); own != "" && s.size != "" && !strings.EqualFold(own, s.size) {
		instance.Cost |= rollout.Restart
		instance.Differs = append(instance.Differs, fmt.Sprintf("size (%s, not %s)", own, s.size))
	}
	for _, extension := range s.extensions {
		if instance.Lacks(extension) {
			instance.Differs = append(instance.Differs, "extension "+extension.Text("name"))
		}
	}
	instance.Stale = stale || doc.Has(latestModelPath) || len(instance.Differs) > 0
	if instance.Stale {
		// An instance may have been given these on its own, so they alone do not make it stale.
		instance.Differs = append(instance.Differs, s.surplus(*instance)...)
	}
}

func (s Spec) surplus(instance Instance) []string {
	var differs []string
	for _, name := range instance.extensionNames() {
		if Named(s.extensions, name) == nil {
			differs = append(differs, "extension "+name+" (not in the model)")
		}
	}
	if storage := instance.Doc.Object("properties.storageProfile"); storage != nil && !slices.Equal(luns(storage.Objects("dataDisks")), luns(s.dataDisks)) {
		differs = append(differs, "data disks")
	}
	return differs
}

func luns(disks []document.Object) []string {
	var numbers []string
	for _, disk := range disks {
		numbers = append(numbers, disk.Text("lun"))
	}
	slices.Sort(numbers)
	return numbers
}

func imageID(image document.Object) string {
	return strings.ToLower(image.Text("id") + image.Text("sharedGalleryImageId") + image.Text("communityGalleryImageId"))
}

// ImageName is an image reference in a few words.
func ImageName(image document.Object) string {
	if id := imageID(image); id != "" {
		_, name, _ := strings.Cut(id, "/images/")
		return cmp.Or(name, id)
	}
	return strings.Join([]string{image.Text("offer"), image.Text("sku"), image.Text("version")}, ":")
}

// sameImage allows for an instance that names the version which a floating reference came to.
// One that gives exactVersion has no need to, so there a difference is a real one.
func sameImage(own, model document.Object) bool {
	resolved := !own.Has("exactVersion")
	if ownID, modelID := imageID(own), imageID(model); ownID != "" || modelID != "" {
		return ownID == modelID || (resolved && strings.HasPrefix(ownID, strings.TrimSuffix(modelID, "/versions/latest")+"/versions/"))
	}
	for _, part := range []string{"publisher", "offer", "sku"} {
		if !own.Is(part, model.Text(part)) {
			return false
		}
	}
	return own.Is("version", model.Text("version")) || (resolved && model.Is("version", "latest"))
}

// Named finds an extension by its name, in any letter case, or returns nil.
func Named(extensions []document.Object, name string) document.Object {
	for _, extension := range extensions {
		// As a resource of its own, an extension may be called "machine/name".
		if strings.EqualFold(path.Base(extension.Text("name")), name) {
			return extension
		}
	}
	return nil
}

// extensionNames lists the extensions that the instance has been given or reports on.
func (i Instance) extensionNames() []string {
	var names []string
	for _, extension := range slices.Concat(i.Doc.Objects("resources"), i.Doc.Objects(ViewPath+".extensions")) {
		name := path.Base(cmp.Or(extension.Text("name"), extension.Text("id")))
		if !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) }) {
			names = append(names, name)
		}
	}
	return names
}

// Runs reports whether the instance has some version of the extension.
func (i Instance) Runs(name string) bool {
	return slices.ContainsFunc(i.extensionNames(), func(other string) bool { return strings.EqualFold(name, other) })
}

// MayRun is like Runs, but also true for an instance that says nothing of its extensions.
func (i Instance) MayRun(name string) bool { return i.Runs(name) || !i.listsExtensions() }

// listsExtensions tells a machine that has none from one about whose extensions Azure is silent.
func (i Instance) listsExtensions() bool {
	return slices.ContainsFunc([]string{"resources", ViewPath + ".extensions", ViewPath + ".vmAgent"}, i.Doc.Has)
}

// Lacks reports whether the instance can be seen not to have an extension as the model has it.
func (i Instance) Lacks(extension document.Object) bool {
	own := i.ownCopy(extension.Text("name"))
	if own == nil {
		// Only a machine that is up reports its extensions.
		return !i.MayRun(extension.Text("name")) && i.Condition != rollout.Stopped && i.Condition != rollout.Busy
	}
	for _, part := range []string{"publisher", "type", "typeHandlerVersion", "forceUpdateTag"} {
		if !own.Is(part, extension.Text("properties."+part)) {
			return true
		}
	}
	has, wants := own.Object("settings"), extension.Object("properties.settings")
	return len(has)+len(wants) > 0 && !reflect.DeepEqual(has, wants)
}

// MayLack is like Lacks, but also true for a stale instance whose own copy Azure does not show.
func (i Instance) MayLack(extension document.Object) bool {
	return i.Stale && (i.Lacks(extension) || !i.Shows(extension.Text("name")))
}

// Shows reports whether Azure gives the extension's properties as the instance holds them.
func (i Instance) Shows(name string) bool { return i.ownCopy(name) != nil }

func (i Instance) ownCopy(name string) document.Object {
	if own := Named(i.Doc.Objects("resources"), name).Object("properties"); own.Has("type") {
		return own
	}
	return nil
}

package delivery

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rollout"
	"github.com/azscale/azscale/internal/vmss"
)

// LastModel is what a catch-up keeps of the last model that it saw through. Azure keeps no earlier one.
type LastModel struct {
	// Model is [vmss.Model.Shown].
	Model json.RawMessage `json:"model"`
	// Stale has the instances that were behind it, with true for those that are owed nothing until it changes.
	Stale map[string]bool `json:"stale,omitempty"`
	// OwesDisks is true once a run that was to reimage has failed.
	OwesDisks bool `json:"owes_disks,omitempty"`
	// TagsRenew says whether a new tag makes the set's instances stale. It is nil until that has been tried.
	TagsRenew *bool `json:"tags_renew,omitempty"`
}

// Settled is the record of a set that needs no more work. The receiver may be nil.
// With sparesAll, whichever instances are stale stay so until the model changes.
func (l *LastModel) Settled(snapshot vmss.Snapshot, sparesAll bool) *LastModel {
	next := &LastModel{Stale: map[string]bool{}}
	next.Model, _ = json.Marshal(snapshot.Model.Shown()) // a document is JSON
	news := l.compare(snapshot)
	for _, id := range snapshot.IDs(vmss.Instance.IsStale) {
		next.Stale[id] = sparesAll || l.spares(id, news)
	}
	if l != nil {
		next.TagsRenew = l.TagsRenew
	}
	return next
}

func (l *LastModel) model() vmss.Model {
	doc, _ := document.Parse(l.Model) // what cannot be read differs from any model
	return vmss.Model{Doc: doc}
}

// news is how a model stands to the last one.
type news int

const (
	unchanged news = iota
	// retagged has other tags, which are known to make instances stale. They may hide a new secret.
	retagged
	// retaggedOrSecret has other tags, and it is not known whether those are why instances are stale.
	retaggedOrSecret
	newExtensions
	changed
)

func (l *LastModel) compare(snapshot vmss.Snapshot) news {
	if l == nil {
		return changed
	}
	paths := snapshot.Model.Differences(l.model().Doc)
	isTag := func(path string) bool { return strings.HasPrefix(path, "tags") }
	isExtension := func(path string) bool { return strings.HasPrefix(path, fields.ExtensionsPath) }
	switch reaching := slices.DeleteFunc(slices.Clone(paths), isTag); {
	case len(reaching) > 0 && len(slices.DeleteFunc(slices.Clone(reaching), isExtension)) == 0:
		return newExtensions
	case len(reaching) > 0:
		return changed
	case !l.isRenewed(snapshot):
		return unchanged
	case len(paths) == 0 || l.OwesDisks:
		return changed
	case l.TagsRenew == nil:
		return retaggedOrSecret
	case *l.TagsRenew:
		return retagged
	default:
		return changed
	}
}

// isRenewed reports whether Azure has made a new model, as it does for a secret that it never shows.
func (l *LastModel) isRenewed(snapshot vmss.Snapshot) bool {
	since := snapshot.Model.ProfileTime()
	hasFallenBehind := func(i vmss.Instance) bool { _, wasStale := l.Stale[i.ID]; return i.Stale && !wasStale }
	// Such a one shows that the time has moved for something that is nothing to instances.
	isCurrentFromBefore := func(i vmss.Instance) bool {
		return !i.Stale && !i.IsUpdating() && i.Created.Before(since) && i.ProvisionedAt.Before(since)
	}
	return snapshot.Some(hasFallenBehind) || (!since.Equal(l.model().ProfileTime()) && !snapshot.Some(isCurrentFromBefore))
}

// spares reports whether a stale instance is owed nothing.
func (l *LastModel) spares(id string, news news) bool {
	if l == nil || news > retagged {
		return false
	}
	isSpared, wasStale := l.Stale[id]
	return isSpared || (news == retagged && !wasStale)
}

// restore plans the write that puts back the size and the profile, or says why there is none.
// Extensions stay: they may be others', and Azure does not return their secrets.
func (l *LastModel) restore(failed Plan, p *Plan) (obstacle string) {
	now := p.Snapshot.Model
	switch {
	case failed.AzureMoves():
		return azureMovesInstances
	case l == nil:
		return "no earlier model is on record"
	case failed.Overwritten(now) != nil:
		return "someone else has changed the model to " + now.Machine()
	case failed.Change.Needs.Has(rollout.NewImage) && fields.FloatingImage(l.model().Doc):
		return previousImageFloats
	}
	earlier, table := now.Doc.Clone(), fields.TableFor(now.Doc)
	earlier.Copy(l.model().Doc, fields.SizePath)
	earlier.Copy(l.model().Doc, fields.ProfilePath)
	earlier.Copy(now.Doc, fields.ExtensionsPath)
	from, to := table.Import(now.Doc), table.Import(earlier)
	reversal := table.Diff(from, to)
	if len(reversal) == 0 {
		return "what has changed is an extension, or something that Azure never returns, such as the custom data"
	}
	p.setPatch(func(doc document.Object) { table.Patch(doc, from, to) })
	return irreversible(reversal)
}

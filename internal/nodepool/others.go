package nodepool

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rotation"
)

// stalePlan refuses, before any write, work that the plan did not announce.
type stalePlan string

func (how stalePlan) Error() string {
	return "As it stands, " + string(how) + ". Nothing was written. Plan again, without -refresh=false."
}

// checkUndisturbed fails if going on would undo what someone else has done to the pool.
func (r *run) checkUndisturbed(pair rotation.Pair) error {
	if !pair.Exists() && !r.mayBeGone {
		return errors.New("the pool has been deleted since the plan was made. Plan again to create it")
	}
	if r.seen == nil {
		r.seen = map[string]cty.Value{}
		if !r.owned.IsNull() && pair.Interim == nil {
			// During a rotation the state may show either pool, so it is no baseline then.
			r.seen[r.id.Name] = r.owned
		}
	}
	for _, pool := range pair.Pools() {
		doc := r.cluster.Documents[pool.Name].Clone()
		stamp(doc, pool.Name, pair.Usual(), nil)
		now := fields.NodePool.Refresh(doc, r.owned)
		before, found := r.seen[pool.Name]
		if !found {
			r.seen[pool.Name] = now
			continue
		}
		switch undone := r.undoes(fields.PoolChanges(before, now), doc, now); {
		case len(undone) == 0:
		case r.accepted:
			return fmt.Errorf("something else changed %s on %s during this apply, which has stopped rather than undo that. "+
				"Plan again: the next apply goes on from here, to what the configuration says", listed(undone), pool.Name)
		default:
			return stalePlan("something else has set " + listed(undone))
		}
	}
	return nil
}

// undoes picks the changes that have left a pool, given as its document and its state, otherwise than it is wanted.
func (r *run) undoes(changes fields.Changes, doc document.Object, state cty.Value) fields.Changes {
	if len(changes) == 0 {
		return nil
	}
	unmet, differences := fields.UnmetByPool(doc, r.owned, r.wanted).Arguments(), fields.PoolChanges(state, r.wanted)
	for _, name := range []string{"auto_scaling_enabled", "min_count", "max_count", "mode"} {
		if differences.Touches(name) {
			unmet = append(unmet, name)
		}
	}
	return slices.DeleteFunc(changes, func(change fields.Change) bool { return !slices.Contains(unmet, change.Argument) })
}

// inherit adds to a pool's document the tags and labels of others that a new pool would get now, and reports whether it lacked any.
func (r *run) inherit(doc document.Object) (lacked bool) {
	model := r.newDocument()
	model.Delete(markPath)
	for name, path := range map[string]string{"tags": fields.PoolTagsPath, "node_labels": fields.PoolLabelsPath} {
		configured := r.wanted.GetAttr(name)
		for key, value := range model.Object(path) {
			theirs := configured.IsNull() || configured.HasIndex(cty.StringVal(key)).False()
			if theirs && doc.Object(path)[key] != value {
				doc.Ensure(path)[key], lacked = value, true
			}
		}
	}
	return lacked
}

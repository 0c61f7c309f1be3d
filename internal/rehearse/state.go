package rehearse

import (
	"encoding/json"
	"fmt"
	"net/http"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/delivery"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/explain/family"
	"github.com/azscale/azscale/internal/explain/plan"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/revision"
	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/workdir"
)

// maskParts gives each part its masked values, and lists the checks and hooks that those lack.
func (s *script) maskParts(schemas map[string]*tfjson.SchemaBlock) error {
	for _, p := range s.parts {
		if schemas[p.Type] == nil {
			return fmt.Errorf("the installed provider has no resource %s", p.Type)
		}
		before, _ := p.Before.At().JSON().(map[string]any)
		after, _ := p.After.At().JSON().(map[string]any)
		p.before, p.after = s.mask.attributes(before, schemas[p.Type]), s.mask.attributes(after, schemas[p.Type])
		for _, state := range []*plan.State{&p.Before, &p.After} {
			rollout, _ := state.At("rollout", "0").JSON().(map[string]any)
			for _, name := range outsideBlocks("rollout", rollout) {
				s.verdict.leaveOut(p.Address, name)
			}
		}
	}
	return nil
}

// cut returns the state of the parts alone, masked.
func (s *script) cut(whole stateFile, schemas map[string]*tfjson.SchemaBlock, builds map[string]workdir.Build, azure *sandbox.Sandbox) stateFile {
	state := stateFile{Version: whole.Version, TerraformVersion: whole.TerraformVersion, Lineage: "rehearsal", Resources: []stateResource{}}
	for _, p := range s.parts {
		if p.prior == nil {
			continue
		}
		instance := *p.prior
		instance.Key, instance.Dependencies, instance.CreatesFirst = nil, addressesOf(p.needs), p.createsFirst()
		instance.Attributes = s.mask.attributes(instance.Attributes, schemas[p.Type])
		if p.provider.name == "azscale" {
			instance.Private = s.maskPrivate(p, azure)
		}
		state.Resources = append(state.Resources, stateResource{
			Mode: "managed", Type: p.Type, Name: p.name, Instances: []stateInstance{instance},
			Provider: fmt.Sprintf("provider[%q].%s", builds[p.provider.name].Source, p.provider.alias),
		})
	}
	return state
}

// maskPrivate replaces the key, and the fingerprints by which a revert and a retry are known: they are digests of secrets too.
func (s *script) maskPrivate(p *part, azure *sandbox.Sandbox) []byte {
	var keys map[string][]byte
	_ = json.Unmarshal(p.prior.Private, &keys) // the provider too takes what it cannot read for none
	private, err := document.Parse(keys["azscale"])
	if err != nil {
		return nil
	}
	if private.Has("memory.key") {
		private.Set("memory.key", revision.NewKey())
	}
	s.maskFingerprint(p, private, "memory.proved")
	s.maskFingerprint(p, private, "memory.attempted")
	if last := private.Object("memory.last.model"); last != nil {
		s.mask.document(last)
		// A rollout that has nothing left to do knows the model as the copy spells it.
		if copied, err := document.Parse(send(azure, http.MethodGet, p.hostID(p.before), "").Body.Bytes()); err == nil && !p.isUnfinished() {
			private.Set("memory.last.model", copied)
		}
	}
	keys["azscale"], _ = json.Marshal(private) // it was JSON
	encoded, _ := json.Marshal(keys)
	return encoded
}

// maskFingerprint keeps one that stands for the part's values standing for the masked ones.
func (s *script) maskFingerprint(p *part, private document.Object, path string) {
	fingerprint, table := private.Text(path), tableOf(p.Type)
	if fingerprint == "" || table == nil {
		return
	}
	private.Set(path, s.mask.token(fingerprint))
	for state, masked := range map[*plan.State]map[string]any{&p.Before: p.before, &p.After: p.after} {
		if masked != nil && fingerprint == delivery.Fingerprint(table, state.At().As(table.Type())) {
			private.Set(path, delivery.Fingerprint(table, valueOf(masked, table)))
		}
	}
}

func valueOf(values map[string]any, table fields.Table) cty.Value {
	return plan.ValueOf(values).As(table.Type())
}

func tableOf(resourceType string) fields.Table {
	switch {
	case resourceType == "azscale_fleet_extension":
		return fields.FleetExtension.Table
	case family.Of(resourceType) == family.Extension:
		return fields.ScaleSetExtension.Table
	default:
		return family.ScaleSetTable(resourceType)
	}
}

func (p *part) isUnfinished() bool {
	status := p.Before.At("rollout_status").Text()
	return status != "" && status != "complete"
}

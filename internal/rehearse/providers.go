package rehearse

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/explain/family"
	"github.com/azscale/azscale/internal/explain/scope"
	"github.com/azscale/azscale/internal/tfconfig"
)

// provider is one configuration of azurerm or azscale. Each stays apart, since a group of sets lies within one.
type provider struct {
	name, alias string
	block       *tfconfig.Declaration
	module      *scope.Module
	// subscription is where it creates. It is empty until something tells.
	subscription string
	// settings are the blocks that steer a rollout, and never a credential.
	settings map[string]any
}

var providerInState = regexp.MustCompile(`^(?:(.+)\.)?provider\["[^"]+"\](?:\.([\w-]+))?`)

func (s *script) providerFor(p *part, inState string) (*provider, error) {
	kind := providerOf(p.Type)
	module, name := s.world.Root, tfconfig.ProviderName{Name: kind}
	if p.declaration != nil {
		module, name = s.world.Module(p.Module), p.declaration.ProviderName()
	} else if match := providerInState.FindStringSubmatch(inState); match != nil {
		module, name.Alias = cmp.Or(s.world.Module(match[1]), module), match[2]
	}
	route := module.Node.ProviderRoute(name)
	for range route[1:] {
		module = module.Parent
	}
	block := route[len(route)-1].Block
	if block == nil && s.hasOtherNameFor(kind) {
		return nil, fmt.Errorf("cannot tell which provider block configures %s", p.Address)
	}
	for _, known := range s.providers {
		if known.name == kind && known.block == block {
			known.learnSubscription(p)
			return known, nil
		}
	}
	found := &provider{name: kind, alias: fmt.Sprintf("c%d", len(s.providers)), block: block, module: module, settings: map[string]any{}}
	s.providers = append(s.providers, found)
	if err := s.readProvider(found); err != nil {
		return nil, fmt.Errorf("%s: %w", block.Address, err)
	}
	found.learnSubscription(p)
	return found, nil
}

// hasOtherNameFor reports whether the root has rollout settings under a local name of its own, which a module may inherit.
func (s *script) hasOtherNameFor(kind string) bool {
	for _, d := range s.world.Root.Node.Module.Declarations {
		if kind == "azscale" && d.Kind == tfconfig.Provider && d.Argument("alias") == nil && tfconfig.Within(d.Body, "rollout") != nil {
			return true
		}
	}
	return false
}

func (s *script) readProvider(p *provider) error {
	if p.name == "azurerm" {
		p.settings["features"] = map[string]any{}
	}
	if p.block == nil {
		return nil
	}
	if p.block.Argument("for_each") != nil {
		return fmt.Errorf("a provider block with for_each cannot be played")
	}
	env := p.module.Env()
	p.subscription = scope.Text(env.Value(p.block.Argument("subscription_id")))
	holder, body, name := p.settings, p.block.Body, "rollout"
	if p.name == "azurerm" {
		holder, name = p.settings["features"].(map[string]any), "virtual_machine_scale_set"
		if body = tfconfig.Within(p.block.Body, "features"); body == nil {
			return fmt.Errorf("its features cannot be read")
		}
	}
	if tfconfig.Argument(body, name) != nil {
		return fmt.Errorf("its %s block cannot be read", name)
	}
	blocks, err := s.evaluate(p.block.Address, body, name, env)
	if len(blocks) > 0 {
		holder[name] = blocks
	}
	return err
}

// evaluate works out a body's blocks of one type. Checks and hooks are not even read.
func (s *script) evaluate(address string, body *hclsyntax.Body, blockType string, env *scope.Env) (blocks []any, err error) {
	for _, block := range tfconfig.Blocks(body, blockType) {
		envs := []*scope.Env{env}
		if tfconfig.IsDynamic(block) {
			each := tfconfig.Argument(block.Body, "for_each")
			all := env.Value(each)
			if envs = nil; !scope.Iterable(all) {
				return nil, fmt.Errorf("the plan does not tell how many %s blocks it has", blockType)
			}
			for key, value := range all.Elements() {
				envs = append(envs, env.Bind(tfconfig.Iterator(block), scope.Binding{Collection: each, Env: env, Key: key, Value: value}))
			}
		}
		for _, env := range envs {
			values, err := s.evaluateBody(address, tfconfig.Content(block), env)
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, values)
		}
	}
	return blocks, nil
}

func (s *script) evaluateBody(address string, body *hclsyntax.Body, env *scope.Env) (map[string]any, error) {
	values := map[string]any{}
	for _, argument := range tfconfig.Attributes(body) {
		if reachesOutside(argument.Name) {
			s.verdict.leaveOut(address, argument.Name)
			continue
		}
		value, _ := env.Value(argument.Expr).UnmarkDeep()
		encoded, err := json.Marshal(ctyjson.SimpleJSONValue{Value: value})
		var decoded any
		if !value.IsNull() && (err != nil || json.Unmarshal(encoded, &decoded) != nil) {
			return nil, fmt.Errorf("the plan does not tell the value of %s", argument.Name)
		}
		values[argument.Name] = literal(decoded)
	}
	for _, block := range body.Blocks {
		name := tfconfig.BlockType(block)
		if name != "stage" {
			s.verdict.leaveOut(address, name)
			continue
		}
		stages, err := s.evaluate(address, body, name, env)
		if err != nil {
			return nil, err
		}
		values[name] = append([]any{}, stages...)
	}
	return values, nil
}

func reachesOutside(name string) bool {
	return strings.HasSuffix(name, "_check") || strings.HasSuffix(name, "_instance")
}

func (p *provider) learnSubscription(from *part) {
	if kind := family.Of(from.Type); kind == family.ScaleSet || kind == family.Cluster {
		p.subscription = cmp.Or(p.subscription, azure.SubscriptionOf(from.Before.At("id").Text()))
	}
	if p.subscription == "" && from.Action() != "create" {
		p.subscription = cmp.Or(os.Getenv("ARM_SUBSCRIPTION_ID"), azure.SubscriptionOf(from.Before.At("id").Text()))
	}
}

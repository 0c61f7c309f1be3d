package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/nodepool"
	"github.com/azscale/azscale/internal/provider"
	"github.com/azscale/azscale/internal/provider/bridge"
)

// These are the calls that the end-to-end tests cannot make a current Terraform send.

const (
	extensionType = "azscale_virtual_machine_scale_set_extension"
	extension     = `{
		"name": "agent", "publisher": "Example", "type": "Agent", "type_handler_version": "1.0", %s
		"virtual_machine_scale_set_id": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/web"
	}`
)

func server() tfprotov6.ProviderServer {
	return provider.Server(azure.Options{Getenv: func(string) string { return "" }})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(of fields.Resource, text string) *tfprotov6.DynamicValue {
	return &tfprotov6.DynamicValue{MsgPack: must(msgpack.Marshal(must(lifecycle.Decode(json.RawMessage(text), of.Type())), of.Type()))}
}

func expect(t *testing.T, diagnostics []*tfprotov6.Diagnostic, want string) {
	t.Helper()
	var got string
	for _, diagnostic := range diagnostics {
		got += diagnostic.Detail
	}
	if !strings.Contains(got, want) || (want == "" && got != "") {
		t.Errorf("got the diagnostics %q, want %q", got, want)
	}
}

func TestValidation(t *testing.T) {
	const writeOnly = `"protected_settings_wo": "{}", "protected_settings_wo_version": 1,`
	for _, c := range []struct {
		arguments      string
		takesWriteOnly bool
		want           string
	}{
		{"", false, ""},
		{writeOnly, true, ""},
		{writeOnly, false, "need Terraform or OpenTofu 1.11"},
		{`"rollout_status": "complete",`, true, "rollout_status is read-only"},
	} {
		resp := must(server().ValidateResourceConfig(t.Context(), &tfprotov6.ValidateResourceConfigRequest{
			TypeName: extensionType, Config: encode(fields.ScaleSetExtension, fmt.Sprintf(extension, c.arguments)),
			ClientCapabilities: &tfprotov6.ValidateResourceConfigClientCapabilities{WriteOnlyAttributesAllowed: c.takesWriteOnly},
		}))
		expect(t, resp.Diagnostics, c.want)
	}
}

func TestStatesThatCannotBeRead(t *testing.T) {
	for _, c := range []struct {
		version     int64
		state, want string
	}{
		{0, `{"name": "agent", "argument_of_a_later_release": 1}`, ""},
		{1, `{"name": "agent"}`, "upgrade azscale"},
		{0, `{"protected_settings": ["secret"]}`, "protected_settings is not a string"},
	} {
		resp := must(server().UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
			TypeName: extensionType, Version: c.version, RawState: &tfprotov6.RawState{JSON: []byte(c.state)},
		}))
		expect(t, resp.Diagnostics, c.want)
	}
}

func TestMalformedRequestsAreErrors(t *testing.T) {
	for name, req := range map[string]*tfprotov6.ReadResourceRequest{
		"unknown type":         {TypeName: "azscale_nothing"},
		"no state":             {TypeName: extensionType},
		"another type's state": {TypeName: extensionType, CurrentState: encode(fields.Rollout, "{}")},
	} {
		if _, err := server().ReadResource(t.Context(), req); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestGeneratedConfigurationSaysEachThingOnce(t *testing.T) {
	resp := must(server().GenerateResourceConfig(t.Context(), &tfprotov6.GenerateResourceConfigRequest{
		TypeName: "azscale_linux_virtual_machine_scale_set",
		State:    encode(fields.LinuxScaleSet, `{"unique_id": "u", "network_interface": [{"enable_ip_forwarding": true, "ip_forwarding_enabled": true}]}`),
	}))
	got := must(msgpack.Unmarshal(resp.Config.MsgPack, fields.LinuxScaleSet.Type()))
	card := got.GetAttr("network_interface").Index(cty.Zero)
	if !got.GetAttr("unique_id").IsNull() || !card.GetAttr("ip_forwarding_enabled").IsNull() || !card.GetAttr("enable_ip_forwarding").RawEquals(cty.True) {
		t.Errorf("got %#v", got)
	}
}

// shouting is a resource whose warning and error quote text that would steer a terminal.
type shouting struct{ nodepool.Resource }

func (shouting) Plan(_ context.Context, call *lifecycle.Call, _ lifecycle.State, planned cty.Value) (lifecycle.Plan, error) {
	call.Warn("a\x1b[2J\nb", "%s", "one\r\n\x1b]0;two\a")
	return lifecycle.Plan{Value: planned}, errors.New("\u009b31m")
}

func TestDiagnosticsCannotSteerATerminal(t *testing.T) {
	served := bridge.New(server(), func() *azure.Client { return nil }, bridge.Offer{Resources: []lifecycle.Resource{shouting{}}})
	resp := must(served.PlanResourceChange(t.Context(), &tfprotov6.PlanResourceChangeRequest{
		TypeName: "azscale_" + fields.NodePool.Name, PriorState: encode(fields.NodePool, "null"), Config: encode(fields.NodePool, `{"name": "a"}`),
	}))
	expect(t, resp.Diagnostics, "one\n"+`\u001b]0;two\u0007\u009b31m`)
	if got, want := resp.Diagnostics[0].Summary, "a [2J b"; got != want {
		t.Errorf("the summary is %q, want %q", got, want)
	}
}

// deleting is a resource that says which of the two it was asked for.
type deleting struct{ nodepool.Resource }

func (deleting) Update(context.Context, *lifecycle.Call, lifecycle.State, cty.Value) (lifecycle.State, error) {
	return lifecycle.State{}, errors.New("updated")
}

func (deleting) Delete(context.Context, *lifecycle.Call, lifecycle.State) error {
	return errors.New("deleted")
}

// Under -replace, Terraform plans an update, sets it aside, and passes its private state on to the deletion.
func TestADeletionIsNotTakenForTheUpdateThatItDisplaced(t *testing.T) {
	served := bridge.New(server(), func() *azure.Client { return nil }, bridge.Offer{Resources: []lifecycle.Resource{deleting{}}})
	pool, none := encode(fields.NodePool, `{"name": "a"}`), encode(fields.NodePool, "null")
	resp := must(served.ApplyResourceChange(t.Context(), &tfprotov6.ApplyResourceChangeRequest{
		TypeName: "azscale_" + fields.NodePool.Name, PriorState: pool, PlannedState: none, Config: none,
		PlannedPrivate: must(json.Marshal(map[string][]byte{"azscale-meant": pool.MsgPack})),
	}))
	expect(t, resp.Diagnostics, "deleted")
}

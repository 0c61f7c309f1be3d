package settings

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/azscale/azscale/internal/azure"
)

// block is a provider block that sets these arguments and no others.
func block(t *testing.T, given map[string]any) tfsdk.Config {
	object := Schema().Type().TerraformType(t.Context()).(tftypes.Object)
	values := map[string]tftypes.Value{}
	for name, kind := range object.AttributeTypes {
		values[name] = tftypes.NewValue(kind, given[name])
	}
	return tfsdk.Config{Schema: Schema(), Raw: tftypes.NewValue(object, values)}
}

func variables(set map[string]string) func(string) string {
	return func(name string) string { return set[name] }
}

func TestSchemaRequiresNothingAndMarksSecrets(t *testing.T) {
	if diags := Schema().ValidateImplementation(t.Context()); diags.HasError() {
		t.Fatal(diags)
	}
	for name, attribute := range Schema().Attributes {
		secret := name == "client_certificate" || strings.HasSuffix(name, "_secret") || strings.HasSuffix(name, "_token") || strings.HasSuffix(name, "_password")
		if attribute.IsRequired() || attribute.IsSensitive() != secret {
			t.Errorf("%s: required %v, sensitive %v", name, attribute.IsRequired(), attribute.IsSensitive())
		}
	}
}

func TestArgumentsWinOverVariables(t *testing.T) {
	config := block(t, map[string]any{
		"subscription_id":      "from-block",
		"use_msi":              false,
		"auxiliary_tenant_ids": []tftypes.Value{tftypes.NewValue(tftypes.String, "a"), tftypes.NewValue(tftypes.String, nil), tftypes.NewValue(tftypes.String, "b")},
		"features":             map[string]tftypes.Value{},
	})
	got, known, diags := Read(t.Context(), config, variables(map[string]string{
		"ARM_SUBSCRIPTION_ID": "from-variable", "ARM_USE_MSI": "true", "ARM_TENANT_ID": "tenant\r\n", "ARM_USE_OIDC": "TRUE",
	}))
	want := azure.Settings{SubscriptionID: "from-block", TenantID: "tenant", AuxiliaryTenantIDs: []string{"a", "b"}, UseOIDC: true, UseCLI: true}
	if diff := cmp.Diff(want, got); diff != "" || !known || diags.HasError() {
		t.Errorf("known %v, diagnostics %v, settings (-want +got):\n%s", known, diags, diff)
	}
}

func TestUnknownArgumentDoesNotFallBackToItsVariable(t *testing.T) {
	config := block(t, map[string]any{"subscription_id": tftypes.UnknownValue})
	got, known, diags := Read(t.Context(), config, variables(map[string]string{"ARM_SUBSCRIPTION_ID": "another"}))
	if known || got.SubscriptionID != "" || diags.HasError() {
		t.Errorf("known %v, settings %v, diagnostics %v", known, got, diags)
	}
}

func TestBadVariableIsNamed(t *testing.T) {
	_, _, diags := Read(t.Context(), block(t, nil), variables(map[string]string{"ARM_USE_CLI": "perhaps"}))
	if !diags.HasError() || !strings.Contains(diags[0].Detail(), "ARM_USE_CLI") {
		t.Errorf("diagnostics = %v", diags)
	}
}

package sandbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

func start(t testing.TB) *sandbox.Server {
	t.Helper()
	server, err := sandbox.Start(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server
}

func TestAzidentitySignsInWithTheRightSecretOnly(t *testing.T) {
	server := start(t)
	signIn := func(authority, tenant, secret string) (azcore.AccessToken, error) {
		credential, err := azidentity.NewClientSecretCredential(tenant, server.ClientID, secret, &azidentity.ClientSecretCredentialOptions{
			DisableInstanceDiscovery: true,
			ClientOptions:            azcore.ClientOptions{Transport: server.Client(), Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: authority}},
		})
		if err != nil {
			t.Fatal(err)
		}
		return credential.GetToken(t.Context(), policy.TokenRequestOptions{Scopes: []string{server.URL + "/.default"}})
	}
	for authority, tenant := range map[string]string{server.URL: server.TenantID, server.URL + "/adfs": "adfs"} {
		token, err := signIn(authority, tenant, server.ClientSecret)
		if err != nil {
			t.Fatalf("%s: %v", authority, err)
		}
		if answer := sandboxtest.Use(t, server.Sandbox).Send("GET", "/subscriptions", nil, "Authorization", "Bearer "+token.Token); answer.Status != 200 {
			t.Errorf("%s: the token was refused: %s", authority, answer.Raw)
		}
		if _, err := signIn(authority, tenant, "wrong"); err == nil || !strings.Contains(err.Error(), "AADSTS7000215") {
			t.Errorf("%s: a wrong secret gave %v", authority, err)
		}
	}
}

func TestRemoteSteersARunningSandbox(t *testing.T) {
	server := start(t)
	ctx := t.Context()
	remote, err := sandbox.Connect(ctx, server.Endpoint())
	if err != nil {
		t.Fatal(err)
	}
	faults, _ := fault.ParseAll("500=2", "broken-image=2.0.0,on=web")
	if err := remote.AddFaults(ctx, faults...); err != nil {
		t.Fatal(err)
	}
	sandboxtest.Use(t, server.Sandbox).Refused(500, "InternalServerError", "GET", "/subscriptions", nil)
	if err := remote.ClearFaults(ctx, fault.ServerError); err != nil {
		t.Fatal(err)
	}
	if left, err := remote.Faults(ctx); err != nil || len(left) != 1 || left[0] != faults[1] {
		t.Errorf("faults left: %v, %v", left, err)
	}
	if rec, err := remote.Record(ctx); err != nil || rec.Requests != 1 || rec.Log[0].Status != 500 {
		t.Errorf("record: %+v, %v", rec, err)
	}
	if err := remote.Reset(ctx); err != nil || server.Record().Requests != 0 {
		t.Errorf("after a reset: %d requests, %v", server.Record().Requests, err)
	}
	wrong := server.Endpoint()
	wrong.ClientSecret = "wrong"
	if _, err := sandbox.Connect(ctx, wrong); err == nil {
		t.Error("connected with a wrong secret")
	}
}

func TestOnlyAzurermsConnectionsAreClosed(t *testing.T) {
	server := start(t)
	for agent, closed := range map[string]bool{"HashiCorp/go-azure-sdk terraform-provider-azurerm/4.74.0": true, "azsdk-go-azscale": false} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/subscriptions", nil)
		request.Header.Set("User-Agent", agent)
		response, err := server.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.Close != closed {
			t.Errorf("%s: closed is %t", agent, response.Close)
		}
	}
}

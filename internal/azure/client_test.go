package azure

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestBadSettingsStateTheRule(t *testing.T) {
	for want, changes := range map[string]env{
		`ARM_USE_MSI: "maybe" must be true or false`:         {"ARM_USE_MSI": "maybe"},
		"set subscription_id or ARM_SUBSCRIPTION_ID":         {"ARM_SUBSCRIPTION_ID": ""},
		"no way to sign in":                                  {"ARM_CLIENT_SECRET": ""},
		"counts only with both client_id and tenant_id":      {"ARM_TENANT_ID": ""},
		"neither a token nor oidc_request_url":               {"ARM_CLIENT_SECRET": "", "ARM_USE_OIDC": "true"},
		"client_secret and client_secret_file_path disagree": {"ARM_CLIENT_SECRET_FILE_PATH": writeFile(t, "another")},
		"is empty":              {"ARM_CLIENT_ID_FILE_PATH": writeFile(t, "\n")},
		"Azure takes at most 3": {"ARM_AUXILIARY_TENANT_IDS": "a;b;c;d"},
		"it must be public, usgovernment or china":          {"ARM_METADATA_HOSTNAME": "", "ARM_ENVIRONMENT": "mars"},
		"metadata_host must be a host name":                 {"ARM_METADATA_HOSTNAME": "http://127.0.0.1:8443"},
		`AZSCALE_CLOCK_SPEED is "NaN": it must be a number`: {"AZSCALE_CLOCK_SPEED": "NaN"},
		`AZSCALE_CLOCK_SPEED is "0": it must be a number`:   {"AZSCALE_CLOCK_SPEED": "0"},
	} {
		_, err := tryConnect(t, newFake(nil), changes)
		failsWith(t, err, want)
		equal(t, "shows the secret", strings.Contains(err.Error(), theSecret), false)
	}
}

func TestSettingsPrintNoSecret(t *testing.T) {
	s := Settings{ClientID: "client", ClientSecret: theSecret}
	equal(t, "shows the secret", strings.Contains(fmt.Sprintf("%v %+[1]v %#[1]v %v", s, &s), theSecret), false)
}

func TestBuiltInClouds(t *testing.T) {
	for environment, want := range map[string]string{"": "AzureCloud", "USGovernment": "AzureUSGovernment", "china": "AzureChinaCloud"} {
		document, _ := builtInCloud(environment)
		equal(t, environment, document.Name, want)
		_, err := document.endpoints()
		must(t, err)
	}
}

func TestMetadataNamesTheEndpoints(t *testing.T) {
	both := "[" + cloudJSON("other", elsewhere, origin) + "," + cloudJSON("own", origin+"/", origin) + "]"
	for name, c := range map[string]struct{ document, environment, want string }{
		"one cloud":          {cloudJSON("other", elsewhere, origin), "public", elsewhere},
		"no resourceManager": {`{"authentication":{"loginEndpoint":"` + origin + `"}}`, "", origin},
		"list, by name":      {both, "OTHER", elsewhere},
		"list, by host":      {both, "", origin},
	} {
		f := newFake(nil)
		f.metadata = reply(200, c.document)
		equal(t, name, f.connect(t, env{"ARM_ENVIRONMENT": c.environment}).endpoint.String(), c.want)
	}
	for want, document := range map[string]string{
		"not a metadata document": "<html>",
		"names none of them":      "[]",
		"is not an https URL":     cloudJSON("plain", "http://127.0.0.1:8443", origin),
	} {
		f := newFake(nil)
		f.metadata = reply(200, document)
		_, err := tryConnect(t, f, nil)
		failsWith(t, err, want, "Check metadata_host")
	}
}

func TestPrivateAuthority(t *testing.T) {
	f := newFake(reply(200, `{}`))
	server := httptest.NewUnstartedServer(f)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	f.metadata = reply(200, cloudJSON("fake", server.URL, server.URL))
	connect := func(caFile string) (*Client, error) {
		return tryConnect(t, nil, env{"ARM_METADATA_HOSTNAME": server.Listener.Addr().String(), "AZSCALE_CA_FILE": caFile})
	}

	_, err := connect("")
	failsWith(t, err, "certificate", "name its PEM file in AZSCALE_CA_FILE")
	_, err = connect(writeFile(t, "text"))
	failsWith(t, err, "holds no PEM certificate")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	c, err := connect(writeFile(t, "\ufeff"+strings.ReplaceAll(string(authority), "\n", "\r\n")))
	must(t, err)
	must(t, getSet(t, c))
}

func TestClockSpeedCountsOnlyOnLoopback(t *testing.T) {
	for host, want := range map[string]time.Duration{
		"127.0.0.1:8443": time.Second, "[::1]:8443": time.Second, "LocalHost": time.Second,
		"azure.invalid": time.Minute, "localhost.invalid": time.Minute, "127.0.0.1.invalid": time.Minute, "192.0.2.1": time.Minute,
	} {
		synctest.Test(t, func(t *testing.T) {
			clock, err := newClock(&url.URL{Host: host}, env{"AZSCALE_CLOCK_SPEED": "60"}.get)
			must(t, err)
			wall, start := time.Now(), clock.Now()
			must(t, clock.Sleep(t.Context(), time.Minute))
			equal(t, host+": real time", time.Since(wall).Round(time.Millisecond), want)
			equal(t, host+": its own time", clock.Now().Sub(start).Round(time.Millisecond), time.Minute)
		})
	}
}

func TestParseScaleSetID(t *testing.T) {
	id, err := ParseScaleSetID(" /SUBSCRIPTIONS/sub/resourcegroups/My Group/providers/microsoft.compute/virtualmachinescalesets/Web/\n")
	must(t, err)
	equal(t, "ID", id, ScaleSetID("sub", "My Group", "Web"))
	equal(t, "escaped", strings.Contains(id.Path(), "/My%20Group/"), true)
	for _, text := range []string{"", "web", poolPath, setPath + "/virtualMachines/0", strings.Replace(setPath, "group", "..", 1)} {
		_, err := ParseScaleSetID(text)
		failsWith(t, err, "is not the ID of a scale set")
	}
}

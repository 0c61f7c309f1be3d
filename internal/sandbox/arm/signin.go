package arm

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/switches"
)

// The identity that the sandbox hands out. Other IDs work too, so that a
// configuration that names its own can run unchanged; only the secret is checked.
const (
	SubscriptionID = "5a4db0c5-0000-4000-8000-000000000001"
	TenantID       = "5a4db0c5-0000-4000-8000-000000000002"
	ClientID       = "5a4db0c5-0000-4000-8000-000000000003"
)

// StorageSuffix is the domain of storage accounts. It is reserved, so it never resolves.
const StorageSuffix = "sandbox.test"

// tokenSeconds is the life that a token claims. The sandbox never expires one.
const tokenSeconds = 24 * 60 * 60

func (c *Cloud) routeSignIn() {
	c.HandlePublic("GET /metadata/endpoints", c.metadata)
	for _, authority := range []string{"/{tenant}", "/adfs/{tenant}"} {
		for _, version := range []string{"", "/v2.0"} {
			c.HandlePublic("GET "+authority+version+"/.well-known/openid-configuration", openIDConfiguration)
			c.HandlePublic("POST "+authority+"/oauth2"+version+"/token", c.issueToken)
		}
	}
}

// metadata describes the cloud. For az the login endpoint must end in /adfs, or
// its MSAL asks Microsoft's public host about it; Go's azidentity refuses such an
// endpoint together with a tenant. azurerm takes any other tenant or identity
// provider than these for Azure Stack.
func (c *Cloud) metadata(r *Request) (*Response, error) {
	base, login := r.BaseURL(), r.BaseURL()
	agent := strings.ToLower(r.Header.Get("User-Agent"))
	if c.On(switches.ADFSLogin) || r.APIVersion() == "2015-01-01" || strings.Contains(agent, "python") {
		login += "/adfs"
	}
	return OK(Doc{
		"name":                     "AzscaleSandbox",
		"resourceManager":          base,
		"microsoftGraphResourceId": base + "/graph",
		"graph":                    base + "/graph",
		"graphEndpoint":            base + "/graph",
		"galleryEndpoint":          base + "/gallery",
		"portalEndpoint":           base + "/portal",
		"authentication": Doc{
			"loginEndpoint": login, "audiences": []any{base}, "tenant": "common", "identityProvider": "AAD",
		},
		"suffixes": Doc{"storage": StorageSuffix, "keyVaultDns": "vault." + StorageSuffix},
	}), nil
}

func openIDConfiguration(r *Request) (*Response, error) {
	authority := r.BaseURL() + "/" + url.PathEscape(r.Param("tenant"))
	return OK(Doc{
		"issuer":                 authority + "/v2.0",
		"authorization_endpoint": authority + "/oauth2/v2.0/authorize",
		"token_endpoint":         authority + "/oauth2/v2.0/token",
	}), nil
}

// issueToken is Entra's client credentials grant. An assertion (a certificate or
// a federated token) is taken on trust, as there is nothing to check it against.
func (c *Cloud) issueToken(r *Request) (*Response, error) {
	refuse := func(status int, kind, description string) (*Response, error) {
		return Reply(status, Doc{"error": kind, "error_description": description}), nil
	}
	form, err := url.ParseQuery(string(r.Raw))
	switch {
	case err != nil || form.Get("client_id") == "":
		return refuse(http.StatusBadRequest, "invalid_request", "AADSTS900144: The request body must contain the parameter 'client_id'.")
	case form.Get("grant_type") != "client_credentials":
		return refuse(http.StatusBadRequest, "unsupported_grant_type", "AADSTS70003: The sandbox supports only the client credentials grant.")
	case form.Get("client_assertion") == "" && !hmac.Equal([]byte(form.Get("client_secret")), []byte(c.secret)):
		return refuse(http.StatusUnauthorized, "invalid_client", "AADSTS7000215: Invalid client secret provided.")
	}
	tenant := r.Param("tenant")
	if strings.EqualFold(tenant, "adfs") {
		tenant = TenantID
	}
	audience := cmp.Or(form.Get("resource"), strings.TrimSuffix(form.Get("scope"), "/.default"))
	return OK(Doc{
		"token_type": "Bearer", "expires_in": tokenSeconds, "ext_expires_in": tokenSeconds,
		"access_token": c.token(tenant, form.Get("client_id"), audience),
	}), nil
}

// ClientSecret returns the secret that signs a client in. It differs in every run.
func (c *Cloud) ClientSecret() string { return c.secret }

// Token returns a bearer token that the Cloud accepts.
func (c *Cloud) Token() string { return c.token(TenantID, ClientID, "") }

// token makes a JWT. With an oid claim, azurerm has no need to call Graph.
func (c *Cloud) token(tenant, client, audience string) string {
	encode := func(part Doc) string { return base64.RawURLEncoding.EncodeToString([]byte(Canonical(part))) }
	return c.sign(encode(Doc{"alg": "HS256", "typ": "JWT"}) + "." +
		encode(Doc{"aud": audience, "tid": tenant, "appid": client, "oid": GUIDOf(client), "idtyp": "app"}))
}

func (c *Cloud) sign(content string) string {
	mac := hmac.New(sha256.New, []byte(c.signingKey))
	mac.Write([]byte(content))
	return content + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (c *Cloud) authenticate(r *Request) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	content := token[:max(strings.LastIndex(token, "."), 0)]
	if strings.EqualFold(scheme, "Bearer") && hmac.Equal([]byte(token), []byte(c.sign(content))) {
		return nil
	}
	r.answer.Set("WWW-Authenticate", `Bearer authorization_uri="`+r.BaseURL()+`/adfs", error="invalid_token"`)
	if scheme == "" {
		return Errorf(http.StatusUnauthorized, "AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing.")
	}
	return Errorf(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token was not issued by this sandbox.")
}

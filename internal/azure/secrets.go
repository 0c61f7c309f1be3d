package azure

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// shortestSecret leaves out stand-ins such as "x", since blanking them would only garble a message.
const shortestSecret = 8

// secretsIn lists the values in a request's body that Azure accepts and never returns.
func secretsIn(body []byte) []string {
	var secrets []string
	var search func(value any, secret bool)
	search = func(value any, secret bool) {
		switch value := value.(type) {
		case string:
			if secret {
				secrets = append(secrets, value)
			}
		case []any:
			for _, item := range value {
				search(item, secret)
			}
		case map[string]any:
			for key, item := range value {
				search(item, secret || key == "adminPassword" || key == "customData" || key == "protectedSettings")
			}
		}
	}
	var document any
	_ = json.Unmarshal(body, &document) // most requests have no body
	search(document, false)
	return secrets
}

// tokensIn lists the bearer tokens of a request, those for auxiliary tenants too.
func tokensIn(header http.Header) []string {
	both := header.Get("Authorization") + "," + header.Get("x-ms-authorization-auxiliary")
	return strings.Fields(strings.NewReplacer("Bearer ", "", ",", " ").Replace(both))
}

// without removes secrets that a server may have quoted back. It passes nil through.
func (e *Error) without(secrets ...string) *Error {
	if e == nil {
		return nil
	}
	var pairs []string
	// The longest goes first, in case another is its beginning.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "(hidden)", url.QueryEscape(secret), "(hidden)")
		}
	}
	hide := strings.NewReplacer(pairs...)
	e.Message = hide.Replace(e.Message)
	hideInDetails(e.Details, hide)
	return e
}

func hideInDetails(details []Detail, hide *strings.Replacer) {
	for i := range details {
		details[i].Message = hide.Replace(details[i].Message)
		hideInDetails(details[i].Details, hide)
	}
}

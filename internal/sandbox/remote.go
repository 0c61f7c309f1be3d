package sandbox

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/fault"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// Remote steers a sandbox that runs in another process.
type Remote struct {
	url    string
	client *http.Client
	token  string
}

// Connect signs in to a running sandbox. It contacts loopback addresses only.
func Connect(ctx context.Context, endpoint Endpoint) (*Remote, error) {
	address, err := url.Parse(endpoint.URL)
	if err != nil || address.Scheme != "https" || address.Hostname() != "127.0.0.1" && address.Hostname() != "localhost" {
		return nil, fmt.Errorf("%q is not the address of a sandbox, which is https://127.0.0.1:PORT", endpoint.URL)
	}
	remote := &Remote{url: "https://" + address.Host, client: endpoint.client()}
	form := url.Values{
		"grant_type": {"client_credentials"}, "client_id": {endpoint.ClientID}, "client_secret": {endpoint.ClientSecret},
	}
	var grant struct {
		Token string `json:"access_token"`
	}
	if err := remote.call(ctx, http.MethodPost, "/adfs/oauth2/token", form.Encode(), &grant); err != nil {
		return nil, err
	}
	remote.token = grant.Token
	return remote, nil
}

// client trusts the endpoint's authority alone, and uses no proxy.
func (e Endpoint) client() *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(e.CA))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}}
}

// Record returns what has happened since the start or the last Reset.
func (r *Remote) Record(ctx context.Context) (record.Record, error) {
	var rec record.Record
	err := r.call(ctx, http.MethodGet, recordPath, "", &rec)
	return rec, err
}

// Reset starts the record afresh.
func (r *Remote) Reset(ctx context.Context) error {
	return r.call(ctx, http.MethodDelete, recordPath, "", nil)
}

// Faults returns the faults that are in force or waiting to start.
func (r *Remote) Faults(ctx context.Context) ([]fault.Fault, error) {
	var list faultList
	err := r.call(ctx, http.MethodGet, faultsPath, "", &list)
	return list.Faults, err
}

// AddFaults puts faults in force.
func (r *Remote) AddFaults(ctx context.Context, faults ...fault.Fault) error {
	return r.call(ctx, http.MethodPost, faultsPath, arm.Canonical(faultList{faults}), nil)
}

// ClearFaults ends the faults of the given kinds, or all if none is given.
func (r *Remote) ClearFaults(ctx context.Context, kinds ...fault.Kind) error {
	query := url.Values{}
	for _, kind := range kinds {
		query.Add("kind", string(kind))
	}
	return r.call(ctx, http.MethodDelete, faultsPath+"?"+query.Encode(), "", nil)
}

func (r *Remote) call(ctx context.Context, method, path, body string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := r.client.Do(request)
	if err != nil {
		return fmt.Errorf("reaching the sandbox: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return fmt.Errorf("the sandbox at %s answered %s: %s", r.url, response.Status, reason)
	}
	if answer == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

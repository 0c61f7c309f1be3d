package azure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// Request is one call to Resource Manager.
type Request struct {
	Method      string // Get and List need none
	Path        string // escaped, as ID.Path gives it
	APIVersion  string
	Query       url.Values
	Body        []byte // JSON
	IfMatch     string
	IfNoneMatch string
	Doing       string // for errors, such as "updating scale set"
	// FailIfBusy returns a busy or throttled refusal at once, for a caller whose Body would go stale in the wait.
	FailIfBusy bool
	// SendOnce is for a write that does harm if it is carried out twice, as any action on instances does. It is
	// tried again only after a refusal. When it may have been accepted, the caller has to look: see IsUnanswered.
	SendOnce bool
	// ShowsOutcome says that the resource's provisioningState tells how the write goes. It is then
	// polled in place of an operation that Azure will not show.
	ShowsOutcome bool
}

// Response is a document that Azure returned.
type Response struct {
	Body []byte
	ETag string    // empty if Azure gave none
	Date time.Time // Azure's clock when it answered; zero if it did not say
}

// Get reads one document.
func (c *Client) Get(ctx context.Context, r Request) (Response, error) {
	r.Method = http.MethodGet
	a, err := c.do(ctx, r)
	if err != nil {
		return Response{}, err
	}
	var body struct {
		ETag string `json:"etag"` // matches AKS's eTag too
	}
	// An etag of some other type is as good as none.
	if _, malformed := errors.AsType[*json.SyntaxError](json.Unmarshal(a.body, &body)); malformed {
		return Response{}, r.failed(a.unreadable("a JSON document"))
	}
	return Response{Body: a.body, ETag: cmp.Or(a.header.Get("ETag"), body.ETag), Date: a.date()}, nil
}

// Begin sends a PUT, PATCH, POST or DELETE, and returns once Azure has accepted it.
func (c *Client) Begin(ctx context.Context, r Request) (*Operation, error) {
	a, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	operation := c.track(r.Method, a, r.Doing, r.resource())
	if r.ShowsOutcome {
		operation.fallback = a.url
	}
	return operation, nil
}

func (c *Client) do(ctx context.Context, r Request) (answer, error) {
	path, rooted := strings.CutPrefix(r.Path, "/")
	target, err := url.Parse(c.endpoint.String() + "/" + path)
	if err != nil || !rooted || slices.ContainsFunc(strings.Split(path, "/"), namesNothing) {
		return answer{}, r.failed(&Error{Message: "a name in this ID is empty or not allowed", refused: true})
	}
	query := target.Query()
	maps.Copy(query, r.Query)
	if r.APIVersion != "" {
		query.Set("api-version", r.APIVersion)
	}
	target.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")

	header := http.Header{}
	for name, value := range map[string]string{"If-Match": r.IfMatch, "If-None-Match": r.IfNoneMatch} {
		if value != "" {
			header.Set(name, value)
		}
	}
	a, failure := c.send(ctx, call{
		method: r.Method, url: target, header: header, body: r.Body,
		backoff: backoff{failIfBusy: r.FailIfBusy, sendOnce: r.SendOnce},
	})
	if failure != nil {
		failure.reading = r.Method == http.MethodGet
		return a, r.failed(failure)
	}
	return a, nil
}

func (r Request) resource() string {
	path, _ := url.PathUnescape(r.Path)
	if path = cmp.Or(path, r.Path); r.Method == http.MethodPost && strings.Count(path, "/")%2 == 1 {
		// The odd segment is the action, which Doing has in words.
		return path[:max(strings.LastIndex(path, "/"), 0)]
	}
	return path
}

func (r Request) failed(e *Error) error { return explain(e, r.Doing, r.resource()) }

// call is a request as it goes on the wire.
type call struct {
	method  string
	url     *url.URL
	header  http.Header
	body    []byte
	backoff backoff
}

// send makes a call within the buckets, with retries.
func (c *Client) send(ctx context.Context, k call) (answer, *Error) {
	return retry(ctx, c.clock, k.backoff, func(ctx context.Context) (answer, *Error) {
		t, err := c.pacer.wait(ctx, costOf(k.method, k.url.Path))
		if err != nil {
			return answer{}, &Error{refused: true, cause: err}
		}
		return c.try(ctx, k, t)
	})
}

// try makes a call once, and settles the ticket that paid for it. Everything that carries a token
// passes through here.
func (c *Client) try(ctx context.Context, k call, t ticket) (a answer, failure *Error) {
	defer func() { c.pacer.settle(t, a, failure) }()
	if !sameOrigin(k.url, c.endpoint) {
		return a, &Error{
			Message: fmt.Sprintf("the answer links to %s://%s, but tokens go only to %s", k.url.Scheme, k.url.Host, c.endpoint),
			advice:  "Check environment and metadata_host, and any proxy that rewrites links. An operation that had begun may still be running.",
		}
	}

	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	request, err := runtime.NewRequest(ctx, k.method, k.url.String())
	if err != nil {
		return a, asError(err)
	}
	maps.Copy(request.Raw().Header, k.header)
	request.Raw().Header.Set("Accept", "application/json")
	if len(k.body) > 0 {
		if err := request.SetBody(streaming.NopCloser(bytes.NewReader(k.body)), "application/json"); err != nil {
			return a, asError(err)
		}
	}
	response, err := c.pipeline.Do(request) //nolint:bodyclose // readAnswer closes it
	a, failure = readAnswer(k.url, response, err)
	// Bodies hold passwords and queries hold signatures, so neither is logged.
	tflog.Debug(ctx, "Azure request", map[string]any{"method": k.method, "path": k.url.Path, "status": a.status})
	a.secrets = secretsIn(k.body)
	if response != nil && response.Request != nil {
		a.secrets = append(a.secrets, tokensIn(response.Request.Header)...)
	}
	return a, failure.without(a.secrets...)
}

// Package sandboxtest drives a sandbox with plain ARM requests, for tests.
package sandboxtest

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/arm"
)

const (
	// Group is the ID of the resource group that New creates, in westeurope.
	Group = "/subscriptions/" + arm.SubscriptionID + "/resourceGroups/test"
	// Frozen is a speed at which, in effect, only Skip moves the clock.
	Frozen = 1e-12

	apiVersion = "2024-11-01"
	pollEvery  = 5 * time.Second
	patience   = 48 * time.Hour
)

// Client sends requests to a sandbox in process and fails the test when it cannot.
type Client struct {
	*sandbox.Sandbox
	t testing.TB
}

// Answer is a decoded response.
type Answer struct {
	Status int
	Header http.Header
	// Body is nil unless Raw is a JSON object.
	Body arm.Doc
	Raw  []byte
}

// Code returns the error code of a refusal or a failed operation.
func (a Answer) Code() string {
	if a.Body.Has("error") {
		return a.Body.String("error.code")
	}
	return a.Body.String("code")
}

// New makes a sandbox that holds Group. Its speed is Frozen unless the options give one.
func New(t testing.TB, options sandbox.Options) *Client {
	t.Helper()
	if options.Speed == 0 {
		options.Speed = Frozen
	}
	box, err := sandbox.New(options)
	if err != nil {
		t.Fatal(err)
	}
	c := Use(t, box)
	c.Must(http.MethodPut, Group, `{"location":"westeurope"}`)
	return c
}

// Use returns a client for an existing sandbox.
func Use(t testing.TB, box *sandbox.Sandbox) *Client { return &Client{box, t} }

// Send makes one request. The target is a path or a URL, and gets an api-version
// if it has none. The body is nil, a string of JSON, or a value to encode.
// Headers are given as name, value, name, value.
func (c *Client) Send(method, target string, body any, headers ...string) Answer {
	c.t.Helper()
	text, ok := body.(string)
	if !ok && body != nil {
		text = arm.Canonical(body)
	}
	if strings.HasPrefix(target, "/") {
		target = "https://127.0.0.1" + target
	}
	request, err := http.NewRequest(method, target, strings.NewReader(text))
	if err != nil {
		c.t.Fatal(err)
	}
	if query := request.URL.Query(); !query.Has("api-version") {
		query.Set("api-version", apiVersion)
		request.URL.RawQuery = query.Encode()
	}
	request.Header.Set("Authorization", "Bearer "+c.Token())
	request.Header.Set("User-Agent", "azscale")
	for i := 0; i+1 < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.RoundTrip(request)
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, target, err)
	}
	defer response.Body.Close()
	raw, _ := io.ReadAll(response.Body) // it is in memory
	doc, _ := arm.ParseDoc(raw)
	return Answer{response.StatusCode, response.Header, doc, raw}
}

// Wait moves the clock on until the answer's operation has ended, and returns
// the last poll. An answer without an operation is returned as it is.
func (c *Client) Wait(started Answer) Answer {
	c.t.Helper()
	link := started.Header.Get("Azure-AsyncOperation")
	if link == "" {
		return started
	}
	for range patience / pollEvery {
		c.Skip(pollEvery)
		if poll := c.Send(http.MethodGet, link, nil); poll.Body.Has("endTime") {
			return poll
		}
	}
	c.t.Fatalf("%s did not end within %v", link, patience)
	return Answer{}
}

// Must makes a request, waits for its operation and requires both to succeed. It
// returns the body of the first answer.
func (c *Client) Must(method, target string, body any) arm.Doc {
	c.t.Helper()
	answer := c.Send(method, target, body)
	if end := c.Wait(answer); end.Status >= http.StatusBadRequest || end.Body.Has("error") {
		c.t.Fatalf("%s %s: %d %s", method, target, end.Status, end.Raw)
	}
	return answer.Body
}

// Get returns a resource, which must exist.
func (c *Client) Get(target string) arm.Doc {
	c.t.Helper()
	return c.Must(http.MethodGet, target, nil)
}

// List returns the items on all pages of a list.
func (c *Client) List(target string) []arm.Doc {
	c.t.Helper()
	var items []arm.Doc
	for target != "" {
		page := c.Get(target)
		items, target = append(items, page.Docs("value")...), page.String("nextLink")
	}
	return items
}

// Refused requires a request to be refused with a status and an error code.
func (c *Client) Refused(status int, code, method, target string, body any, headers ...string) Answer {
	c.t.Helper()
	answer := c.Send(method, target, body, headers...)
	if answer.Status != status || answer.Code() != code {
		c.t.Errorf("%s %s: got %d %.300s, want %d %s", method, target, answer.Status, answer.Raw, status, code)
	}
	return answer
}

// Fault puts faults in force.
func (c *Client) Fault(texts ...string) {
	c.t.Helper()
	if err := c.Inject(texts...); err != nil {
		c.t.Fatal(err)
	}
}

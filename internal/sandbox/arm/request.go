package arm

import (
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/sandbox/switches"
)

// Request is a request as a handler sees it.
type Request struct {
	Method string
	// Path has single slashes and the client's own letter case.
	Path   string
	Query  url.Values
	Header http.Header
	Host   string
	// Raw is the body as sent. Body is the same, decoded, for resource manager
	// requests; it is empty, never nil, if there was none.
	Raw  []byte
	Body Doc
	// Group is the resource group that the path is below, if any.
	Group *Group

	cloud    *Cloud
	route    route
	segments []string
	// unreadable says why the body could not be read.
	unreadable *Error
	// answer holds the headers that the response gets, whatever its status.
	answer http.Header
}

// Response is a handler's answer.
type Response struct {
	Status int
	Header http.Header
	// Body is sent as JSON, except that a []byte is sent as it is and nil not at all.
	Body any
}

// Reply makes a response.
func Reply(status int, body any) *Response {
	return &Response{Status: status, Header: http.Header{}, Body: body}
}

// OK makes a response with status 200.
func OK(body any) *Response { return Reply(http.StatusOK, body) }

// BaseURL is the sandbox's address as the client knows it.
func (r *Request) BaseURL() string { return "https://" + r.Host }

// Subscription returns the subscription ID in the path.
func (r *Request) Subscription() string { return r.Param("subscription") }

// APIVersion returns the api-version parameter. Versions compare as strings.
func (r *Request) APIVersion() string { return r.Query.Get("api-version") }

// Expands reports whether $expand names a property.
func (r *Request) Expands(property string) bool {
	return strings.Contains(strings.ToLower(r.Query.Get("$expand")), strings.ToLower(property))
}

// IsWrite reports whether the method can change something.
func (r *Request) IsWrite() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// Hurried reports whether the client waits in real time while the sandbox's
// clock runs fast. Only azscale, which is built on Azure's Go SDK, shortens its
// waits to match; azurerm, az and the rest cannot.
func (r *Request) Hurried() bool {
	agent := strings.ToLower(r.Header.Get("User-Agent"))
	return r.cloud.Clock.speed != 1 && !strings.Contains(agent, "azscale") && !strings.Contains(agent, "azsdk-go")
}

// retryAfter tells the client to wait for a span of sandbox time, in the seconds
// that it counts in and for no fewer than least.
func (r *Request) retryAfter(span time.Duration, least int) {
	seconds := span.Seconds()
	if r.Hurried() {
		seconds /= r.cloud.Clock.speed
	}
	if least > 0 {
		seconds = math.Ceil(seconds)
	}
	r.answer.Set("Retry-After", strconv.Itoa(max(int(seconds), least)))
}

// ETag returns the quoted form of a resource's version, or "" when ETags are switched off.
func (c *Cloud) ETag(version int) string {
	if !c.On(switches.ETags) {
		return ""
	}
	return strconv.Quote(strconv.Itoa(version))
}

// SendETag puts an ETag in the answer's header, unless it is "".
func (r *Request) SendETag(etag string) {
	if etag != "" {
		r.answer.Set("ETag", etag)
	}
}

// CheckPreconditions applies If-Match and If-None-Match to a resource's ETag.
func (r *Request) CheckPreconditions(exists bool, etag string) error {
	match, noneMatch := r.Header.Get("If-Match"), r.Header.Get("If-None-Match")
	same := func(sent string) bool {
		return exists && (sent == "*" || strings.Trim(sent, `"`) == strings.Trim(etag, `"`))
	}
	if match != "" && !same(match) || noneMatch != "" && same(noneMatch) {
		return Errorf(http.StatusPreconditionFailed, "PreconditionFailed",
			"The request's If-Match or If-None-Match condition does not hold for the resource, whose ETag is %s.", etag)
	}
	return nil
}

// Location returns a region's name as ARM spells it: "West Europe" is "westeurope".
func Location(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, " ", ""))
}

package azure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"
)

func TestGet(t *testing.T) {
	f := newFake(inTurn(
		reply(200, `{"etag":"body"}`, "ETag", "header", "Date", "Mon, 02 Jan 2006 15:04:05 GMT"),
		reply(200, `{"eTag":"body"}`),
		reply(200, `<html>`)))
	c, request := f.connect(t, nil), onSet("")
	request.Query = url.Values{"$filter": {"a eq 'b&c'"}}

	response, err := c.Get(t.Context(), request)
	must(t, err)
	equal(t, "query", f.calls[0].URL.RawQuery, "%24filter=a%20eq%20%27b%26c%27&api-version="+ComputeAPIVersion)
	equal(t, "ETag", response.ETag, "header")
	equal(t, "year", response.Date.Year(), 2006)

	response, err = c.Get(t.Context(), request)
	must(t, err)
	equal(t, "ETag", response.ETag, "body")
	equal(t, "no date", response.Date.IsZero(), true)

	failsWith(t, getSet(t, c), "not a JSON document", "Check the proxy")
}

func TestNamesStayNames(t *testing.T) {
	f := newFake(reply(200, `{}`))
	c := f.connect(t, nil)
	for _, name := range []string{"", ".", ".."} {
		_, err := c.Begin(t.Context(), Request{Method: http.MethodDelete, Path: ScaleSetID("sub", "group", name).Path()})
		failsWith(t, err, "empty or not allowed")
	}
	_, err := c.Get(t.Context(), Request{Path: ScaleSetID("sub", "group", "a/b?c#d").Path()})
	must(t, err)
	equal(t, "requests", len(f.calls), 1)
	equal(t, "escaped", strings.HasSuffix(f.calls[0].URL.String(), "/a%2Fb%3Fc%23d"), true)
}

func linked(items, link string) http.HandlerFunc {
	return reply(200, fmt.Sprintf(`{"value":[%s],"nextLink":%q}`, items, link))
}

func TestListReadsPastAnEmptyPage(t *testing.T) {
	f := newFake(inTurn(linked("1,2", origin+setPath+"?page=2&$filter=a eq b"), linked("", setPath+"?page=3"), reply(200, `{"value":[3],"nextLink":null}`)))
	items, err := f.connect(t, nil).List(t.Context(), onSet(""))
	must(t, err)
	equal(t, "items", fmt.Sprintf("%s", items), "[1 2 3]")
	equal(t, "second query", f.calls[1].URL.RawQuery, "page=2&$filter=a%20eq%20b")
}

func TestListIsWholeOrAnError(t *testing.T) {
	for want, second := range map[string]http.HandlerFunc{
		"links lead to its end": linked("2", setPath+"?page=2"),
		"No such page":          refuse(404, "NotFound", "No such page."),
		"not a list":            reply(200, ``),
	} {
		items, err := newFake(inTurn(linked("1", setPath+"?page=2"), second)).connect(t, nil).List(t.Context(), onSet(""))
		failsWith(t, err, want)
		equal(t, "items", len(items), 0)
		equal(t, "not found", IsNotFound(err), false)
	}
}

func TestTokenGoesToOneHost(t *testing.T) {
	for _, base := range []string{elsewhere, "http://127.0.0.1:8443", "//127.0.0.1:9443", "https://127.0.0.1:8443@127.0.0.1:9443", "https://127.0.0.1:9443/%zz"} {
		for name, first := range map[string]http.HandlerFunc{
			"nextLink":  linked("1", base+setPath),
			"operation": reply(202, ``, "Azure-AsyncOperation", base+pollPath),
			"location":  reply(202, ``, "Location", base+pollPath),
			"redirect":  reply(307, ``, "Location", base+setPath),
		} {
			synctest.Test(t, func(t *testing.T) {
				f := newFake(first)
				c := f.connect(t, nil)
				var err error
				if name == "nextLink" {
					_, err = c.List(t.Context(), onSet(""))
				} else {
					err = write(t.Context(), c, onSet(http.MethodPost))
				}
				failsWith(t, err, setPath)
				for _, call := range f.calls {
					equal(t, name+" to "+base, call.URL.Scheme+"://"+call.URL.Host, origin)
				}
			})
		}
	}
}

func TestRetries(t *testing.T) {
	const date, later = "Mon, 02 Jan 2006 15:04:05 GMT", "Mon, 02 Jan 2006 15:05:35 GMT"
	for name, c := range map[string]struct {
		first http.HandlerFunc
		wait  time.Duration // before jitter; zero for no second try
	}{
		"429":                   {refuse(429, "OperationNotAllowed", "Too many.", "Retry-After", "1200"), 20 * time.Minute},
		"429 until a date":      {reply(429, ``, "Date", date, "Retry-After", later), 90 * time.Second},
		"429 without a wait":    {reply(429, ``), 5 * time.Second},
		"429 with nonsense":     {reply(429, ``, "Retry-After", "-1"), 5 * time.Second},
		"409 concurrent":        {refuse(409, "Conflict", "The request failed due to conflict with a concurrent request."), 5 * time.Second},
		"409 from a busy pool":  {reply(409, `{"code":"OperationNotAllowed","message":"Another operation is in progress."}`), 5 * time.Second},
		"409 in other words":    {refuse(409, "Conflict", "Try later."), time.Second},
		"409 being deleted":     {first: refuse(409, "Conflict", "The set is being deleted.")},
		"409 EtagMismatch":      {refuse(409, "EtagMismatch", ""), 5 * time.Second},
		"500":                   {reply(500, ``), time.Second},
		"503 with a wait":       {reply(503, ``, "Retry-After", "40"), 40 * time.Second},
		"dropped":               {reply(statusDropped, ``), time.Second},
		"409 quota":             {first: refuse(409, "OperationNotAllowed", "It would exceed the approved quota.")},
		"409 nothing to cancel": {first: refuse(409, "OperationNotAllowed", "There is no ongoing Rolling Upgrade.")},
		"409 fixed property":    {first: refuse(409, "PropertyChangeNotAllowed", "No.")},
		"412":                   {first: refuse(412, "PreconditionFailed", "No.")},
		"400":                   {first: refuse(400, "InvalidParameter", "No.")},
		"501":                   {first: reply(501, ``)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFake(inTurn(c.first, reply(200, `{}`)))
				_, err := f.connect(t, nil).Begin(t.Context(), onSet(http.MethodPut))
				if c.wait == 0 {
					failsWith(t, err)
					equal(t, "tries", len(f.calls), 1)
					return
				}
				must(t, err)
				if waited := f.calls[1].at.Sub(f.calls[0].at); waited < c.wait || waited > c.wait*6/5 {
					t.Errorf("waited %v, want %v", waited, c.wait)
				}
			})
		})
	}
}

func TestRetriesEnd(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"service health":          reply(500, ``),
		"Check the network":       reply(statusDropped, ``),
		"limiting requests":       reply(429, ``, "Retry-After", "600"),
		"Let the other operation": refuse(409, "AnotherOperationInProgress", "Busy."),
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			failsWith(t, getSet(t, newFake(answer).connect(t, nil)), want)
			equal(t, "ends within patience", time.Since(start) <= patience, true)
		})
	}
}

func TestSilentServerIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(inTurn(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, reply(200, `{}`)))
		must(t, getSet(t, f.connect(t, nil)))
		equal(t, "tries", len(f.calls), 2)
	})
}

func TestDeadlineEndsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFake(refuse(429, "Throttled", "Slow down.", "Retry-After", "600")).connect(t, nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := c.Get(ctx, onSet(""))
		failsWith(t, err, "timed out while waiting to try again after: Slow down.")
		equal(t, "is the context's error", errors.Is(err, context.DeadlineExceeded), true)
	})
}

func TestPreconditionAfterALostAnswerIsNotARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(inTurn(reply(412, ``), reply(statusDropped, ``), reply(412, ``)))
		c, request := f.connect(t, nil), onSet(http.MethodPut)
		request.IfMatch = `"7"`
		for _, refused := range []bool{true, false} {
			_, err := c.Begin(t.Context(), request)
			equal(t, "precondition failed", IsPreconditionFailed(err), true)
			equal(t, "refused", IsRefused(err), refused)
		}
		equal(t, "If-Match", f.calls[2].Header.Get("If-Match"), `"7"`)
	})
}

func TestErrorNamesResourceCauseAndNextStep(t *testing.T) {
	f := newFake(reply(400, `{"error":{"code":"InvalidParameter","message":"It is wrong.","target":"sku","details":[{"code":"Inner","message":"Very."}]}}`, "x-ms-request-id", "r1"))
	equal(t, "error", getSet(t, f.connect(t, nil)).Error(), "updating scale set "+setPath+`: It is wrong. (InvalidParameter, target sku, HTTP 400, request r1)
  Inner: Very.
Correct what the message names, then run the command again.`)

	for want, answer := range map[string]http.HandlerFunc{
		"Give the identity a role": refuse(403, "AuthorizationFailed", "No."),
		"meet the policy":          refuse(403, "RequestDisallowedByPolicy", "No."),
		"higher quota":             refuse(409, "OperationNotAllowed", "It would exceed the approved Cores quota."),
		"az provider register":     refuse(409, "MissingSubscriptionRegistration", "No."),
		"Check subscription_id":    refuse(404, "SubscriptionNotFound", "No."),
		"Check the proxy":          reply(403, `<html>`, "Content-Type", "text/html"),
	} {
		failsWith(t, getSet(t, newFake(answer).connect(t, nil)), setPath, want)
	}
}

// A resource that is not found is dropped from state, so doubt must count as an error.
func TestIsNotFound(t *testing.T) {
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		want   bool
	}{
		"resource":       {refuse(404, "ResourceNotFound", ""), true},
		"group":          {refuse(404, "ResourceGroupNotFound", ""), true},
		"pool":           {reply(404, `{"code":"NotFound"}`), true},
		"no body":        {reply(404, ``), true},
		"subscription":   {refuse(404, "SubscriptionNotFound", ""), false},
		"a proxy's page": {reply(404, `<html>`, "Content-Type", "text/html"), false},
	} {
		equal(t, name, IsNotFound(getSet(t, newFake(c.answer).connect(t, nil))), c.want)
	}
}

func TestNoSecretInErrorsOrLogs(t *testing.T) {
	const quoted = "Cannot use pass-word-1, Y3VzdG9tLWRhdGE=, storage-key-1 or the-access-token on Standard_B2s."
	for name, answer := range map[string]http.HandlerFunc{
		"refusal": refuse(400, "InvalidParameter", quoted),
		"operation": inTurn(reply(200, ``, "Azure-AsyncOperation", pollPath+"?sig=signature-1"),
			reply(200, `{"status":"Failed","error":{"message":"It failed.","details":[{"message":"`+quoted+`"}]}}`)),
	} {
		synctest.Test(t, func(t *testing.T) {
			var output bytes.Buffer
			request := onSet(http.MethodPut)
			request.Body = []byte(`{"sku":{"name":"Standard_B2s"},"osProfile":{"adminPassword":"pass-word-1","customData":"Y3VzdG9tLWRhdGE="},
				"extensions":[{"protectedSettings":{"keys":["storage-key-1"]}}]}`)
			err := write(tflogtest.RootLogger(t.Context(), &output), newFake(answer).connect(t, nil), request)
			failsWith(t, err, "Cannot use (hidden), (hidden), (hidden) or (hidden) on Standard_B2s.")
			equal(t, "request is logged", strings.Contains(output.String(), setPath), true)
			for _, secret := range []string{theSecret, "pass-word-1", "storage-key-1", "the-access-token", "signature-1"} {
				equal(t, name+" shows "+secret, strings.Contains(output.String()+err.Error(), secret), false)
			}
		})
	}
}

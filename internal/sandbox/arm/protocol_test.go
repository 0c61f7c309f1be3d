package arm_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox"
	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
	"github.com/azscale/azscale/internal/sandbox/switches"
)

const (
	group  = sandboxtest.Group
	groups = "/subscriptions/" + arm.SubscriptionID + "/resourceGroups"
)

func TestRefusals(t *testing.T) {
	c := sandboxtest.New(t, sandbox.Options{})
	for _, test := range []struct {
		method, path, body string
		status             int
		code               string
	}{
		{"GET", group + "?api-version=", "", 400, "MissingApiVersionParameter"},
		{"GET", group + "?api-version=latest", "", 400, "InvalidApiVersionParameter"},
		{"GET", groups + "/absent/providers/Microsoft.Compute/virtualMachineScaleSets/web", "", 404, "ResourceGroupNotFound"},
		{"GET", "/nowhere", "", 404, "InvalidResourceType"},
		{"POST", group, "", 405, "MethodNotAllowed"},
		{"GET", groups + "?$skiptoken=made-up", "", 400, "InvalidParameter"},
		{"PUT", group, `{"location":`, 400, "InvalidRequestContent"},
		{"PUT", group, `[]`, 400, "InvalidRequestContent"},
		{"PUT", group, `{} {}`, 400, "InvalidRequestContent"},
		{"PUT", group, strings.Repeat(`{"a":`, 20_000), 400, "InvalidRequestContent"},
		{"PUT", group, strings.Repeat(" ", arm.MaxBody+1), 413, "RequestEntityTooLarge"},
		{"PUT", group, `{}`, 400, "LocationRequired"},
		{"PUT", group, `{"location":"westus"}`, 409, "InvalidResourceGroupLocation"},
		{"PUT", groups + "/dot.", `{"location":"westus"}`, 400, "InvalidResourceGroup"},
		{"PATCH", group, `{"tags":{"a/b":""}}`, 400, "InvalidTagNameCharacters"},
		{"PATCH", group, `{"tags":{"a":"` + strings.Repeat("x", 257) + `"}}`, 400, "InvalidTagValueLength"},
	} {
		c.Refused(test.status, test.code, test.method, test.path, test.body)
	}
	if answer := c.Send("GET", group, nil, "Authorization", "Bearer a.b.c"); answer.Status != 401 {
		t.Errorf("a made-up token got %d", answer.Status)
	}
}

func TestPathsIgnoreCaseAndBodiesAByteOrderMark(t *testing.T) {
	c := sandboxtest.New(t, sandbox.Options{})
	if got := c.Must("PUT", "/"+strings.ToUpper(group), "\ufeff"+`{"location":"West Europe"}`)["id"]; got != group {
		t.Errorf("got the group %v", got)
	}
}

func TestAnOperationRunsOnTheSandboxsClock(t *testing.T) {
	c := sandboxtest.New(t, sandbox.Options{})
	c.CreateSet("web", sandboxtest.SetBody(1))
	started := c.Send("DELETE", group, nil)
	poll := func() string {
		return fmt.Sprintln(c.Get(started.Header.Get("Azure-AsyncOperation"))["status"], c.Send("GET", started.Header.Get("Location"), nil).Status)
	}
	if got := poll(); got != "InProgress 202\n" {
		t.Errorf("at first: %s", got)
	}
	c.Refused(409, "ResourceGroupBeingDeleted", "PUT", sandboxtest.SetID("other"), sandboxtest.SetBody(1))
	c.Skip(time.Minute)
	if got := poll(); got != "Succeeded 200\n" || c.ScaleSet("web").Deleted.IsZero() {
		t.Errorf("later: %s with the set deleted at %v", got, c.ScaleSet("web").Deleted)
	}
}

func TestPagesMissNothingWhenTheListChanges(t *testing.T) {
	c := sandboxtest.New(t, sandbox.Options{Switches: switches.Settings{switches.ShortPages: true}})
	for name := range strings.FieldsSeq("a b c d") {
		c.Must("PUT", groups+"/"+name, `{"location":"westus"}`)
	}
	first := c.Get(groups)
	second := c.Get(first.String("nextLink"))
	c.Must("DELETE", groups+"/a", nil)
	var names []string
	for _, item := range append(second.Docs("value"), c.List(second.String("nextLink"))...) {
		names = append(names, item.String("name"))
	}
	if got := strings.Join(names, " "); len(first.Docs("value")) != 0 || got != "a b c d test" {
		t.Errorf("the first page held %v and the rest %q", first["value"], got)
	}
}

func TestABucketEmptiesAndRefills(t *testing.T) {
	c := sandboxtest.New(t, sandbox.Options{})
	web, other := c.CreateSet("web", sandboxtest.SetBody(0)), c.CreateSet("other", sandboxtest.SetBody(0))
	for left := 11; left >= 0; left-- {
		header := c.Send("PATCH", web, nil).Header.Get("X-Ms-Ratelimit-Remaining-Resource")
		if want := fmt.Sprint("Microsoft.Compute/VMScaleSetActionsResource;", left); !strings.HasSuffix(header, want) {
			t.Fatalf("got %q, want %q", header, want)
		}
	}
	if wait := c.Refused(429, "OperationNotAllowed", "PATCH", web, nil).Header.Get("Retry-After"); wait != "15" {
		t.Errorf("Retry-After is %q", wait)
	}
	c.Must("PATCH", other, nil)
	c.Skip(15 * time.Second)
	c.Must("PATCH", web, nil)
	if got := c.ScaleSet("web").Throttles; got != 1 {
		t.Errorf("the record has %d throttles", got)
	}
}

func TestRateLimitHeadersCanBeLeftOut(t *testing.T) {
	c := sandboxtest.New(t, sandbox.Options{Switches: switches.Settings{switches.RateLimitHeaders: false}})
	for name := range c.Send("PUT", sandboxtest.SetID("web"), sandboxtest.SetBody(0)).Header {
		if strings.Contains(name, "Ratelimit") {
			t.Errorf("got %s", name)
		}
	}
}

// retag sends a write and returns its status, or 0 if the connection dropped.
func retag(t *testing.T, c *sandboxtest.Client, value string) int {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPatch, "https://127.0.0.1"+group+"?api-version=2023-07-01", strings.NewReader(`{"tags":{"a":"`+value+`"}}`))
	request.Header.Set("Authorization", "Bearer "+c.Token())
	response, err := c.RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestRequestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"429=2":              "429: 429: 200:3",
		"409,skip=1":         "200:1 409:1 200:3",
		"500":                "500: 200:2 200:3",
		"500,on=other":       "200:1 200:2 200:3",
		"500,in=1h":          "200:1 200:2 200:3",
		"dropped-connection": "0:1 200:2 200:3",
	} {
		c := sandboxtest.New(t, sandbox.Options{})
		c.Fault(text + ",match=PATCH")
		var got []string
		for value := range strings.FieldsSeq("1 2 3") {
			got = append(got, fmt.Sprintf("%d:%s", retag(t, c, value), c.Get(group).String("tags.a")))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: statuses and stored values are %q, want %q", text, got, want)
		}
	}
}

func TestAHookDropsARequestBeforeOrAfterItsEffect(t *testing.T) {
	second := func(e sandbox.Exchange) error {
		if e.Number == 2 {
			return errors.New("stop")
		}
		return nil
	}
	for want, options := range map[string]sandbox.Options{"": {Before: second}, "1": {After: second}} {
		c := sandboxtest.New(t, options)
		if status, stored := retag(t, c, "1"), c.Get(group).String("tags.a"); status != 0 || stored != want {
			t.Errorf("got status %d and the tag %q, want a drop and %q", status, stored, want)
		}
	}
}

package arm

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// keptOperations bounds memory. Older operations are forgotten, as in Azure.
	keptOperations = 50_000
	// hurriedPoll is the wait suggested to a hurried client where Azure suggests
	// none; left to themselves, azurerm waits 10 real seconds and az 30.
	hurriedPoll = 5 * time.Second
)

// Operation is a long-running operation that clients can poll.
type Operation struct {
	// Progress is the status shown until it ends; "" means InProgress.
	Progress string
	// RetryAfter is suggested in the first answer and PollAfter in unfinished
	// polls. Zero leaves the header out, as Azure does for many operations.
	RetryAfter, PollAfter time.Duration
	// PollLimits are the buckets that a poll draws from.
	PollLimits []Limit
	// ResultStatus is what the Location URL answers after success; 0 means 200.
	ResultStatus int

	clock      *Clock
	name       string
	path       string
	resource   string
	start, end time.Time
	outcome    string
	failure    *Error
}

type operations struct {
	byName map[string]*Operation
	order  []string
}

// Begin starts an operation of a provider, such as "Microsoft.Compute", on a resource.
func (c *Cloud) Begin(namespace, location, resourceID string) *Operation {
	op := &Operation{clock: c.Clock, name: c.NewGUID(), resource: resourceID, start: c.Clock.Now()}
	subscription, _, _ := strings.Cut(strings.TrimPrefix(resourceID, "/subscriptions/"), "/")
	region := cmp.Or(strings.ReplaceAll(location, "/", ""), "global")
	op.path = "/subscriptions/" + subscription + "/providers/" + namespace + "/locations/" + region + "/operations/" + op.name
	all := &c.operations
	all.byName[op.name], all.order = op, append(all.order, op.name)
	if len(all.order) > keptOperations {
		delete(all.byName, all.order[0])
		all.order = all.order[1:]
	}
	return op
}

// Finish ends the operation as Succeeded or, given an error, as Failed. Only the
// first end counts.
func (o *Operation) Finish(failure *Error) {
	if failure != nil {
		o.conclude("Failed", failure)
	} else {
		o.conclude("Succeeded", nil)
	}
}

// Cancel ends the operation as Canceled.
func (o *Operation) Cancel(reason *Error) { o.conclude("Canceled", reason) }

func (o *Operation) conclude(outcome string, failure *Error) {
	if !o.Done() {
		o.outcome, o.failure, o.end = outcome, failure, o.clock.Now()
	}
}

// Done reports whether the operation has ended.
func (o *Operation) Done() bool { return o.outcome != "" }

// Started answers a PUT or PATCH whose work goes on in an operation.
func (r *Request) Started(status int, body any, op *Operation) *Response {
	response := Reply(status, body)
	response.Header.Set("Azure-AsyncOperation", r.link(op.path, url.Values{"api-version": {r.APIVersion()}}))
	r.suggestPoll(op.RetryAfter, 0)
	return response
}

// Accepted answers a POST or DELETE whose work goes on in an operation.
func (r *Request) Accepted(op *Operation) *Response {
	response := r.Started(http.StatusAccepted, nil, op)
	response.Header.Set("Location", r.monitorLink(op))
	return response
}

func (r *Request) monitorLink(op *Operation) string {
	return r.link(op.path, url.Values{"api-version": {r.APIVersion()}, "monitor": {"true"}})
}

func (r *Request) suggestPoll(wait time.Duration, least int) {
	if r.Hurried() {
		wait = cmp.Or(wait, hurriedPoll)
	}
	if wait > 0 {
		r.retryAfter(wait, least)
	}
}

func (c *Cloud) routeOperations() {
	c.operations.byName = map[string]*Operation{}
	c.Handle("GET "+InSubscription+"/providers/{namespace}/locations/{location}/operations/{operation}", c.poll)
}

// polled returns the operation that a request asks about, if any.
func (r *Request) polled() *Operation {
	return r.cloud.operations.byName[strings.ToLower(r.Param("operation"))]
}

func (c *Cloud) poll(r *Request) (*Response, error) {
	op := r.polled()
	if op == nil {
		return nil, Errorf(http.StatusNotFound, "NotFound", "The operation '%s' was not found.", r.Param("operation"))
	}
	// A hurried client may be told not to wait at all, which is not its fault.
	if !r.Hurried() {
		if err := r.Charge(op.name, op.PollLimits...); err != nil {
			return nil, err
		}
	}
	if !op.Done() {
		r.suggestPoll(op.PollAfter, 1)
	}
	if r.Query.Has("monitor") {
		return op.result(r)
	}
	status := Doc{"name": op.name, "startTime": Timestamp(op.start), "status": cmp.Or(op.outcome, op.Progress, "InProgress")}
	if op.Done() {
		status["endTime"] = Timestamp(op.end)
	}
	if op.failure != nil {
		status["error"] = op.failure
	}
	return OK(status), nil
}

// result answers a poll of the Location URL.
func (o *Operation) result(r *Request) (*Response, error) {
	switch {
	case !o.Done():
		response := Reply(http.StatusAccepted, nil)
		response.Header.Set("Location", r.monitorLink(o))
		return response, nil
	case o.failure != nil:
		failure := *o.failure
		failure.Status = max(failure.Status, http.StatusBadRequest)
		return nil, &failure
	default:
		return Reply(cmp.Or(o.ResultStatus, http.StatusOK), nil), nil
	}
}

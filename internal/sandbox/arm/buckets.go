package arm

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/sandbox/switches"
)

// Limit describes one of Azure's token buckets.
type Limit struct {
	// Name is the policy as headers show it, such as "Microsoft.Compute/GetVMScaleSetResource".
	Name string
	Size int
	// PerMinute is the rate at which it refills.
	PerMinute int
	// Shared means one bucket for the subscription, not one for each resource.
	Shared bool
	// Code is the error code of a refusal; "" means Compute's OperationNotAllowed.
	Code string
}

type bucketKey struct{ limit, owner string }

// bucket is kept as the time at which it will be full again, which needs no
// fractions of tokens.
type bucket struct{ full time.Time }

func (l Limit) interval() time.Duration { return time.Minute / time.Duration(l.PerMinute) }

// bucket returns an owner's bucket and how long it would take to fill.
func (c *Cloud) bucket(limit Limit, owner string) (*bucket, time.Duration) {
	key := bucketKey{limit.Name, strings.ToLower(owner)}
	if c.buckets[key] == nil {
		c.buckets[key] = &bucket{}
	}
	return c.buckets[key], max(c.buckets[key].full.Sub(c.Clock.Now()), 0)
}

// take draws a token. It returns how many are left, or how long until there is one.
func (c *Cloud) take(limit Limit, owner string) (left int, wait time.Duration) {
	b, refill := c.bucket(limit, owner)
	room := time.Duration(limit.Size-1)*limit.interval() - refill
	if room < 0 {
		return 0, -room
	}
	b.full = c.Clock.Now().Add(refill + limit.interval())
	return int(room / limit.interval()), 0
}

// Charge draws one request from each of a resource's buckets and reports what is
// left in the answer's header. It returns a 429 if one of them is empty.
func (r *Request) Charge(resourceID string, limits ...Limit) error {
	var remaining []string
	var refusal error
	for _, limit := range limits {
		owner := resourceID
		if limit.Shared {
			owner = r.Subscription()
		}
		left, wait := r.cloud.take(limit, owner)
		remaining = append(remaining, fmt.Sprintf("%s;%d", limit.Name, left))
		if wait > 0 {
			refusal = throttled(cmp.Or(limit.Code, "OperationNotAllowed"), limit.Name, wait)
			break
		}
	}
	if len(remaining) > 0 && r.cloud.On(switches.RateLimitHeaders) {
		r.answer.Set("X-Ms-Ratelimit-Remaining-Resource", strings.Join(remaining, ","))
		r.answer.Set("X-Ms-Request-Charge", "1")
	}
	return refusal
}

// chargeSubscription draws from ARM's own buckets, which come before any provider's.
func (c *Cloud) chargeSubscription(r *Request) error {
	limit := Limit{Name: "Reads", Size: 250, PerMinute: 25 * 60}
	if r.IsWrite() {
		limit = Limit{Name: "Writes", Size: 200, PerMinute: 10 * 60}
	}
	if r.Method == http.MethodDelete {
		limit.Name = "Deletes"
	}
	if r.Hurried() && r.polled() != nil {
		return nil
	}
	left, wait := c.take(limit, r.Subscription())
	if c.On(switches.RateLimitHeaders) {
		r.answer.Set("X-Ms-Ratelimit-Remaining-Subscription-"+limit.Name, strconv.Itoa(left))
	}
	if wait > 0 {
		return throttled("SubscriptionRequestsThrottled", limit.Name, wait)
	}
	return nil
}

func throttled(code, policy string, wait time.Duration) *Error {
	refusal := Errorf(http.StatusTooManyRequests, code, "The server rejected the request because too many requests have been received for this subscription.")
	refusal.Details = []*Error{{Code: "TooManyRequests", Target: policy, Message: "The bucket '" + policy + "' is empty."}}
	refusal.RetryAfter = wait
	return refusal
}

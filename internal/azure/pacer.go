package azure

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ReadyIn is how long pacing would hold such a request now. It takes nothing from any bucket.
func (c *Client) ReadyIn(method, path string) time.Duration {
	return c.pacer.readyIn(costOfEscaped(method, path))
}

// Affords reports whether that many such requests could go at once, or as many as the buckets can hold.
func (c *Client) Affords(method, path string, count int) bool {
	c.pacer.mu.Lock()
	defer c.pacer.mu.Unlock()
	buckets := c.pacer.bucketsOf(costOfEscaped(method, path))
	short := func(b *bucket) bool { return b.tokens < min(float64(count), b.limit.size) }
	return longestWait(buckets) <= 0 && !slices.ContainsFunc(buckets, short)
}

// Spare is how many such requests could go at once if each were about another resource.
func (c *Client) Spare(method, path string) int {
	shared := costOfEscaped(method, path)
	shared.resource = charge{}
	c.pacer.mu.Lock()
	defer c.pacer.mu.Unlock()
	return int(slices.MinFunc(c.pacer.bucketsOf(shared), func(a, b *bucket) int { return cmp.Compare(a.tokens, b.tokens) }).tokens)
}

func costOfEscaped(method, path string) cost {
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	return costOf(method, path)
}

// pacer mirrors Azure's token buckets, so that a request waits here instead of being throttled
// there. Others draw on the same buckets, so its counts are lowered by what Azure reports.
type pacer struct {
	clock Clock

	mu      sync.Mutex
	buckets map[charge]*bucket
	// chargesResource records, by cost.kind, whether answers have shown a bucket per resource.
	chargesResource map[string]bool
}

type bucket struct {
	limit  limit
	tokens float64
	asOf   time.Time
	// closedUntil is the end of a 429's Retry-After.
	closedUntil time.Time
	// An earlier process may have drained a resource's bucket, so until it is sounded one request
	// goes alone. The channel is closed when that one is answered.
	sounded  bool
	sounding chan struct{}
}

// ticket is the tokens taken for one try. It must be settled.
type ticket struct {
	cost         cost
	paidResource bool
	sounds       bool
}

func newPacer(clock Clock) *pacer {
	return &pacer{clock: clock, buckets: map[charge]*bucket{}, chargesResource: map[string]bool{}}
}

// wait blocks until the request may go.
func (p *pacer) wait(ctx context.Context, c cost) (ticket, error) {
	for ctx.Err() == nil {
		if t, taken := p.take(c); taken {
			return t, nil
		}
		if sounding := p.sounding(c); sounding != nil {
			select {
			case <-sounding:
			case <-ctx.Done():
			}
		}
		_ = p.clock.Sleep(ctx, p.readyIn(c)) // the loop ends with the context
	}
	return ticket{}, ctx.Err()
}

func (p *pacer) sounding(c cost) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.paysResource(c) {
		return nil
	}
	return p.bucket(c.resource).sounding
}

func (p *pacer) readyIn(c cost) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return longestWait(p.bucketsOf(c))
}

// take takes a token from each of the request's buckets, or from none.
func (p *pacer) take(c cost) (t ticket, taken bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	buckets := p.bucketsOf(c)
	if longestWait(buckets) > 0 {
		return t, false
	}
	t = ticket{cost: c, paidResource: p.paysResource(c)}
	if t.paidResource {
		if own := p.bucket(c.resource); own.sounding != nil {
			return t, false
		} else if !own.sounded {
			own.sounding, t.sounds = make(chan struct{}), true
		}
	}
	for _, b := range buckets {
		b.tokens--
	}
	return t, true
}

// settle corrects the buckets by the outcome of a try.
func (p *pacer) settle(t ticket, a answer, failure *Error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := t.cost
	if t.sounds {
		own := p.bucket(c.resource)
		close(own.sounding)
		// Even a try with no answer counts, or an outage would make requests queue one by one.
		own.sounding, own.sounded = nil, true
	}
	if a.status == 0 {
		return
	}

	left := readRemaining(a.header, c.gateway.name)
	if c.resource != (charge{}) {
		switch {
		case left.resource < c.resource.limit.size:
			p.chargesResource[c.kind] = true
		case math.IsInf(left.resource, 1) && !math.IsInf(left.subscription, 1) && failure == nil:
			// Azure named the policies that it charged, and none is per resource.
			p.chargesResource[c.kind] = false
			if t.paidResource {
				p.bucket(c.resource).tokens++
			}
		}
	}
	p.lower(c.gateway, left.gateway)
	p.lower(c.subscription, left.subscription)
	if p.paysResource(c) {
		p.lower(c.resource, left.resource)
	}

	if failure != nil && failure.isThrottled() {
		// Hold back others of this kind too. The answer does not reliably say which bucket ran
		// dry, and closing a wider one would stall unrelated resources.
		narrowest := p.bucketsOf(c)[0]
		narrowest.closedUntil = narrowest.asOf.Add(min(failure.retryAfter, Patience))
	}
}

// lower brings a bucket down to what Azure says is left. With no word from Azure it is still one
// short of full, which keeps the time that a request spent travelling from counting as refill.
func (p *pacer) lower(c charge, left float64) {
	if c != (charge{}) {
		b := p.bucket(c)
		b.tokens = min(b.tokens, left, c.limit.size-1)
	}
}

func (p *pacer) paysResource(c cost) bool {
	if shown, ok := p.chargesResource[c.kind]; ok {
		return shown && c.resource != charge{}
	}
	return !c.resourceIsFree && c.resource != charge{}
}

// bucketsOf lists the buckets that a request draws on, narrowest first.
func (p *pacer) bucketsOf(c cost) []*bucket {
	var buckets []*bucket
	if p.paysResource(c) {
		buckets = append(buckets, p.bucket(c.resource))
	}
	if c.subscription != (charge{}) {
		buckets = append(buckets, p.bucket(c.subscription))
	}
	return append(buckets, p.bucket(c.gateway))
}

// bucket returns a bucket, refilled up to now.
func (p *pacer) bucket(c charge) *bucket {
	now := p.clock.Now()
	b, ok := p.buckets[c]
	if !ok {
		b = &bucket{limit: c.limit, tokens: c.limit.size, asOf: now}
		p.buckets[c] = b
	}
	b.tokens = min(b.tokens+now.Sub(b.asOf).Minutes()*b.limit.perMinute, b.limit.size)
	b.asOf = now
	return b
}

func longestWait(buckets []*bucket) time.Duration {
	var longest time.Duration
	for _, b := range buckets {
		longest = max(longest, b.closedUntil.Sub(b.asOf), scale(time.Minute, (1-b.tokens)/b.limit.perMinute))
	}
	return longest
}

// remaining is how many requests an answer says are left. Infinity means that it does not say.
type remaining struct{ gateway, subscription, resource float64 }

// readRemaining reads the x-ms-ratelimit-remaining headers. Compute lists its policies as in
// "Microsoft.Compute/GetVMScaleSetSubscriptionMaximum;2399,Microsoft.Compute/GetVMScaleSetResource;35".
func readRemaining(header http.Header, gateway string) remaining {
	count := func(text string) float64 {
		n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
		if err != nil {
			return math.Inf(1)
		}
		return float64(n)
	}
	left := remaining{count(header.Get("x-ms-ratelimit-remaining-subscription-" + gateway)), math.Inf(1), math.Inf(1)}
	for entry := range strings.SplitSeq(strings.Join(header.Values("x-ms-ratelimit-remaining-resource"), ","), ",") {
		switch policy, n, _ := strings.Cut(strings.ToLower(entry), ";"); {
		case strings.Contains(policy, "queued"), strings.Contains(policy, "batched"), strings.Contains(policy, "vmviews"):
			// These count instances, not requests.
		case strings.Contains(policy, "subscription"):
			left.subscription = min(left.subscription, count(n))
		default:
			left.resource = min(left.resource, count(n))
		}
	}
	return left
}

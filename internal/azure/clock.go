package azure

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const maxClockSpeed = 1e6

// Clock measures and spends waits. Against a loopback endpoint it runs AZSCALE_CLOCK_SPEED times
// as fast as real time. The zero Clock is real time.
type Clock struct {
	origin time.Time
	speed  float64
}

func newClock(endpoint *url.URL, getenv func(string) string) (Clock, error) {
	text, host := strings.TrimSpace(getenv("AZSCALE_CLOCK_SPEED")), endpoint.Hostname()
	if loopback := strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback(); !loopback || text == "" {
		return Clock{}, nil
	}
	speed, err := strconv.ParseFloat(text, 64)
	if inRange := speed > 0 && speed <= maxClockSpeed; err != nil || !inRange {
		return Clock{}, fmt.Errorf("AZSCALE_CLOCK_SPEED is %q: it must be a number above 0 and at most %.0f", text, maxClockSpeed)
	}
	return Clock{origin: time.Now(), speed: speed}, nil
}

// Now is for measuring waits only. Compare Azure's timestamps with Response.Date instead.
func (c Clock) Now() time.Time {
	if c.speed == 0 {
		return time.Now()
	}
	return c.origin.Add(scale(time.Since(c.origin), c.speed))
}

// Sleep waits for d on this clock. It returns the context's error if that ends first.
func (c Clock) Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(c.real(d)):
		}
	}
	return ctx.Err()
}

// WithTimeout is context.WithTimeout with d measured on this clock.
func (c Clock) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, c.real(d))
}

func (c Clock) real(d time.Duration) time.Duration {
	if c.speed == 0 {
		return d
	}
	return scale(d, 1/c.speed)
}

// scale rounds up, so that a sleep always moves the clock, and saturates instead of overflowing.
func scale(d time.Duration, factor float64) time.Duration {
	scaled := math.Ceil(float64(d) * factor)
	if scaled >= math.MaxInt64 {
		return math.MaxInt64
	}
	return time.Duration(scaled)
}

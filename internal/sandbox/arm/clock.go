package arm

import (
	"container/heap"
	"time"
)

// longestStep bounds one advance, so that a fast clock left alone cannot overflow.
const longestStep = 365 * 24 * time.Hour

// Clock is the sandbox's time and its queue of things to come. Nothing runs in
// the background: when a request arrives, the events that have fallen due run in
// order, each at its own instant. The outcome is thus the same at any speed.
type Clock struct {
	speed  float64
	wall   time.Time // the real time of the last advance
	now    time.Time
	events eventQueue
	serial uint64
}

func newClock(speed float64) *Clock {
	wall := time.Now()
	return &Clock{speed: speed, wall: wall, now: wall.UTC()}
}

// Now returns the sandbox's time. It stands still during a request or an event.
func (c *Clock) Now() time.Time { return c.now }

// After runs do when that much sandbox time has passed. Events for one instant
// run in the order they were queued. An event must not queue itself for ever:
// at high speed a short pause is years.
func (c *Clock) After(delay time.Duration, do func()) {
	c.serial++
	heap.Push(&c.events, event{at: c.now.Add(max(delay, 0)), serial: c.serial, do: do})
}

// advance catches up with real time.
func (c *Clock) advance() {
	wall := time.Now()
	step := min(float64(wall.Sub(c.wall))*c.speed, float64(longestStep))
	c.wall = wall
	c.skip(time.Duration(step))
}

func (c *Clock) skip(span time.Duration) {
	until := c.now.Add(max(span, 0))
	for len(c.events) > 0 && !c.events[0].at.After(until) {
		due := heap.Pop(&c.events).(event)
		c.now = due.at
		due.do()
	}
	c.now = until
}

// Timestamp writes a time as Azure does.
func Timestamp(t time.Time) string {
	return t.UTC().Format("2006-01-02T15:04:05.0000000-07:00")
}

type event struct {
	at     time.Time
	serial uint64
	do     func()
}

type eventQueue []event

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *eventQueue) Push(e any)   { *q = append(*q, e.(event)) }

func (q eventQueue) Less(i, j int) bool {
	if q[i].at.Equal(q[j].at) {
		return q[i].serial < q[j].serial
	}
	return q[i].at.Before(q[j].at)
}

func (q *eventQueue) Pop() any {
	n := len(*q) - 1
	last := (*q)[n]
	(*q)[n] = event{}
	*q = (*q)[:n]
	return last
}

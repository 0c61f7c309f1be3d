// Package rotation decides how a node pool gets to what its configuration says without losing capacity.
//
// Where that takes new nodes, it creates an interim pool, drains and deletes the original, creates the
// original anew, and drains and deletes the interim pool. It does no I/O and reads no clock. A driver repeats:
//
//	step, err := r.Next(pools, now) // with a fresh list of the cluster's pools
//	r.Ended(step, outcome)          // once a write's operation is over
//
// until the step is [Done] or there is an error. For a [Watch] it gives the [Trial] the answers of the user's checks.
// Each step follows from the list and this run's trial alone, so a new Rotation carries on from wherever
// another stopped, even towards a different goal.
package rotation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// IdleLimit is how long another rotation may stand still before one that is queued behind it gives up.
	IdleLimit = 10 * time.Minute
	// maxRepeats ends a run against a server that reports success and changes nothing.
	maxRepeats = 5
	// lagLimit is how long after a write the list may still show the pool as it was before.
	lagLimit = 2 * time.Minute
)

// ErrDoomed is the outcome of a write to a pool whose deletion once began and failed. Azure
// takes nothing but another delete then, and shows that in no other way.
var ErrDoomed = errors.New("the pool can only be deleted")

// ErrStillborn is the outcome of a creation that failed and is worth repeating, once what it left is deleted.
var ErrStillborn = errors.New("the pool is to be created again")

// Rotation is the state of one run.
type Rotation struct {
	goal Goal
	// succeeded counts the writes that did, by action and pool.
	succeeded map[write]int
	failure   *StepError
	doomed    []string
	// stillborn names the pool whose latest creation ended in ErrStillborn.
	stillborn string
	// interim names the interim pool that this run has made or found.
	interim string
	// trial is the latest, or nil.
	trial *Trial

	latest   Step      // the latest write, if it succeeded
	latestAt time.Time // of the first look after the latest write

	ahead      string // how the rotation that this one is queued behind last looked
	aheadSince time.Time
}

type write struct {
	action Action
	pool   string
}

// New prepares a run.
func New(goal Goal) *Rotation { return &Rotation{goal: goal, succeeded: map[write]int{}} }

// Ended records how a write came out. After a failure, Next only tidies up.
func (r *Rotation) Ended(step Step, outcome error) {
	r.latest, r.latestAt = Step{}, time.Time{}
	if r.verdict() == nil && (r.trial.isOpen() || step.Action == Create) {
		r.trial = nil
	}
	switch {
	case outcome == nil:
		r.latest = step
		if step.Begins() {
			r.interim = step.Pool
		}
		if step.Action == Create {
			r.stillborn = ""
		}
		r.succeeded[write{step.Action, step.Pool}]++
		r.doomed = slices.DeleteFunc(r.doomed, func(name string) bool { return name == step.Pool })
	case errors.Is(outcome, ErrStillborn):
		r.stillborn = step.Pool
		delete(r.succeeded, write{Delete, step.Pool})
	case errors.Is(outcome, ErrDoomed) && !slices.Contains(r.doomed, step.Pool):
		r.doomed = append(r.doomed, step.Pool)
	case r.failure == nil && r.verdict() != nil:
		r.failure = &StepError{Step: step, Cause: fmt.Errorf("%w\n\nThat was to tidy up after %w", outcome, r.verdict())}
	case r.failure == nil:
		r.failure = &StepError{Step: step, Cause: outcome}
	default:
		r.failure = &StepError{Step: step, Cause: fmt.Errorf("%w\n\nThat was to tidy up after this failure: %w", outcome, r.failure.Cause)}
	}
}

// Next returns the step to take. now is the driver's own clock.
func (r *Rotation) Next(pools []Pool, now time.Time) (Step, error) {
	pools = r.believed(pools)
	pair := Find(pools, r.goal.Name)
	rotating := !r.goal.Gone && (pair.Interim != nil || (pair.Original != nil && pair.Original.Outdated))
	r.latestAt = cmp.Or(r.latestAt, now)
	step, err := r.choose(pools, pair, rotating, now)
	if err == nil && r.failure == nil {
		step, err = r.confirm(step, pair, now)
	}
	if err == nil && step.repeats(r.latest) && r.mayLag(now) {
		step = Step{Action: Wait, Pool: step.Pool}
	}
	if err == nil && r.succeeded[write{step.Action, step.Pool}] >= maxRepeats {
		err = fmt.Errorf("the step %q succeeded %d times, and Azure still does not show its result. Something else may be changing the pool", step, maxRepeats)
	}
	step.Rotating = rotating
	return step, err
}

func (r *Rotation) verdict() *Verdict {
	if r.trial == nil {
		return nil
	}
	return r.trial.verdict
}

func (r *Rotation) mayLag(now time.Time) bool { return now.Sub(r.latestAt) < lagLimit }

// confirm lets a step follow only if the pools show what this run's writes asked for.
func (r *Rotation) confirm(next Step, pair Pair, now time.Time) (Step, error) {
	for _, pool := range pair.Pools() {
		written, shortfall := r.shortfall(*pool, next)
		switch {
		case shortfall == nil || pool.State != Ready:
		case r.mayLag(now):
			return Step{Action: Wait, Pool: pool.Name}, nil
		default:
			return Step{}, &StepError{Step: written, Cause: shortfall}
		}
	}
	return next, nil
}

// shortfall says what a pool lacks although a write of this run succeeded, and which write that was.
func (r *Rotation) shortfall(pool Pool, next Step) (Step, error) {
	lacks := func(arguments []string) error {
		return fmt.Errorf("the write succeeded, but Azure does not show the configured %s on %s. "+
			"Look for a policy or a program that changes pools, and apply again", strings.Join(arguments, ", "), pool.Name)
	}
	kept := pool.Count + pool.Lingering - next.Shape.Count
	switch {
	case r.succeeded[write{Create, pool.Name}] > 0 && len(pool.Unbuilt) > 0:
		return Step{Action: Create, Pool: pool.Name, Shape: pool.Shape, Rotating: pool.IsInterim()}, lacks(pool.Unbuilt)
	case next.Action == Done && r.succeeded[write{Settle, pool.Name}] > 0 && len(pool.Unmet) > 0:
		return r.latest, lacks(pool.Unmet)
	case next.Pool == pool.Name && next.repeats(r.latest) && next.Action != Delete && next.Action != Create && !next.Shape.Auto && kept > 0:
		return r.latest, fmt.Errorf("the write succeeded, but %s still has %s too many, which AKS may have been unable to drain", pool.Name, Nodes(kept))
	default:
		return Step{}, nil
	}
}

// believed keeps a pool from being made or written to again for what this run has already asked of it.
// If it still lacks that, confirm ends the run.
func (r *Rotation) believed(pools []Pool) []Pool {
	pools = slices.Clone(pools)
	for i, pool := range pools {
		pools[i].Outdated = pool.Outdated && r.succeeded[write{Create, pool.Name}] == 0
		pools[i].Reimages = pool.Reimages && r.succeeded[write{Settle, pool.Name}] == 0
		pools[i].Differs = pool.Differs && r.succeeded[write{Settle, pool.Name}] == 0
		// The first hold may have come before the entry did.
		pools[i].Behind = pool.Behind && r.succeeded[write{Hold, pool.Name}] < 2
	}
	return pools
}

func (r *Rotation) choose(pools []Pool, pair Pair, rotating bool, now time.Time) (Step, error) {
	if r.failure != nil {
		return r.tidy(pair, now)
	}
	if err := r.checkInterim(pools, pair); err != nil {
		return Step{}, err
	}
	for _, pool := range pair.Pools() {
		if pool.State == Busy {
			return r.await(pool, now), nil
		}
	}
	m := mover{goal: r.goal, Pair: pair}
	unborn := first(pools, func(p Pool) bool { return p.Name == r.stillborn && p.State == Failed })
	if pool := cmp.Or(unborn, m.doomed(r.doomed), m.stillborn()); pool != nil {
		return Step{Action: Delete, Pool: pool.Name, Force: r.goal.Force}, nil
	}
	if r.verdict() != nil {
		return r.reject(m)
	}
	if rotating || r.goal.Gone {
		if err := r.goal.Refusal(pools); err != nil {
			return Step{}, err
		}
	}
	var step Step
	var unproved *Pool
	switch {
	case r.goal.Gone && !pair.Exists():
		return Step{Action: Done}, nil
	case r.goal.Gone:
		return m.remove(pair.Pools()[0]), nil
	case pair.Original == nil:
		return m.createOriginal(pools)
	case m.isWithdrawing():
		step, _ = m.withdraw()
	case pair.Interim != nil:
		if other := rival(pools, pair); other != nil {
			return r.queue(pools, other, now)
		}
		step, unproved = m.handOver()
	case pair.Original.Outdated:
		return r.begin(m, pools, now)
	default:
		step, unproved = m.settle()
	}
	if unproved != nil {
		return r.afterTrial(m, unproved, step, now)
	}
	return step, nil
}

// await waits for a busy pool. The checks of a trial go on meanwhile.
func (r *Rotation) await(busy *Pool, now time.Time) Step {
	if r.trial.advance(now, false); r.trial.isOpen() {
		return Step{Action: Watch, Pool: r.trial.Pool}
	}
	return Step{Action: Wait, Pool: busy.Name}
}

// checkInterim fails if something has taken the mark from the interim pool. Going on would leave
// that pool behind, and make another for each that loses its mark.
func (r *Rotation) checkInterim(pools []Pool, pair Pair) error {
	if pair.Interim != nil {
		r.interim = pair.Interim.Name
	}
	if slices.ContainsFunc(pools, func(p Pool) bool { return p.Name == r.interim && p.Mark == nil }) {
		return fmt.Errorf("the interim pool %s has lost its azscale-rotation tag, so azscale will not touch it again. "+
			"Stop whatever removes tags from pools, apply again, and then drain and delete %[1]s yourself", r.interim)
	}
	return nil
}

// tidy removes an interim pool that this run failed to create, and then ends with the failure.
func (r *Rotation) tidy(pair Pair, now time.Time) (Step, error) {
	if failed := r.failure.Step; failed.Begins() {
		switch interim := pair.Interim; {
		case interim == nil:
			r.failure.Discarded = true
		case interim.State == Failed:
			return Step{Action: Delete, Pool: interim.Name, Force: r.goal.Force}, nil
		case interim.State == Busy && r.mayLag(now):
			return Step{Action: Wait, Pool: interim.Name}, nil
		}
	}
	return Step{}, r.failure
}

// begin creates the interim pool once the cluster has no other.
func (r *Rotation) begin(m mover, pools []Pool, now time.Time) (Step, error) {
	name, err := r.goal.InterimName(pools)
	if err != nil {
		return Step{}, err
	}
	if other := first(pools, Pool.IsInterim); other != nil {
		return r.queue(pools, other, now)
	}
	return m.createInterim(name), nil
}

// rival returns the interim pool of a rotation that began in the same moment as the pair's, and drains first.
// That is one which has begun to, or else the first by name.
func rival(pools []Pool, pair Pair) *Pool {
	untouched := func(p Pair) bool { return p.Original != nil && p.Original.Mark == nil && !p.Interim.At(Draining) }
	if !untouched(pair) || !pair.Original.Outdated {
		return nil
	}
	return first(pools, func(p Pool) bool {
		return p.IsInterim() && (!untouched(Find(pools, p.Mark.Of)) || p.Mark.Of < pair.Original.Name)
	})
}

// queue waits for the rotation that has the other interim pool, as long as that moves.
func (r *Rotation) queue(pools []Pool, other *Pool, now time.Time) (Step, error) {
	if r.trial.isOpen() {
		// No check is asked meanwhile, so the time must not count as a bake.
		r.trial = nil
	}
	ahead := Find(pools, other.Mark.Of)
	look := other.Name + ahead.Progress()
	if look != r.ahead || slices.ContainsFunc(ahead.Pools(), func(p *Pool) bool { return p.State == Busy }) {
		r.ahead, r.aheadSince = look, now
	}
	if limit := IdleLimit + other.Mark.Watch; now.Sub(r.aheadSince) >= limit {
		return Step{}, fmt.Errorf("a cluster rotates one pool at a time, and the rotation of %s, with the interim pool %s, has stood still for %.0f minutes. "+
			"Finish it by applying the configuration that manages %[1]s, then apply this one again", other.Mark.Of, other.Name, limit.Minutes())
	}
	return Step{Action: Queue, Pool: other.Name}, nil
}

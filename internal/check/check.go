// Package check asks the user's own checks, and runs their hooks. It reports what it saw, and
// leaves what follows from that to the rollout.
package check

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/azscale/azscale/internal/azure"
)

const (
	// DefaultInterval is how often a check of a whole set or pool is asked.
	DefaultInterval = time.Minute
	// DefaultTimeout bounds one evaluation. It is real time, as a faster clock makes no server or program faster.
	DefaultTimeout = 30 * time.Second
	// SideBySide is how many instances are judged at once.
	SideBySide = 16
)

// Check is one of HTTP, Command, Prometheus, Metric and Alert.
type Check interface {
	// Name is safe to print.
	Name() string
	// Validate returns an *ArgumentError or nil.
	Validate() error
	// PerInstance tells a check of each instance from one of the whole set. On a pool, a Command judges the pool.
	PerInstance() bool
	// Every is the time between evaluations. It is zero if PerInstance: those are asked along with health.
	Every() time.Duration
	Evaluate(context.Context, Subject) Result
}

// Suite is what one rollout block configures.
type Suite struct {
	Checks        []Check
	Before, After *Hook
}

// Subject is what a check judges, or a hook runs for.
type Subject struct {
	Client *azure.Client
	// ID and Name are the scale set's, or the node pool's if Pool.
	ID, Name string
	Pool     bool
	// Since is Azure's time from which metrics and alerts count. Leave it zero before the first write:
	// a metric is then judged by its last minutes, and no alert counts as new.
	Since time.Time
	// Instance is zero for the whole set or pool.
	Instance Instance
}

// Instance is one machine of a scale set.
type Instance struct {
	ID           string
	ComputerName string
	PrivateIP    string // see NeedsPrivateIP
	// ResourceID is SET/virtualMachines/ID in a Uniform set, and the ordinary machine's ID in a Flexible one.
	ResourceID string
	Location   string
	Windows    bool
}

// Verdict is what a check found.
type Verdict int

// The verdicts. The zero one does not pass.
const (
	Unknown Verdict = iota
	Pass
	Fail
)

func (v Verdict) String() string { return [...]string{"cannot tell", "passes", "fails"}[v] }

// Result is the outcome of one evaluation.
type Result struct {
	Verdict Verdict
	// NoData marks an Unknown whose source answered, with nothing or NaN. Any other is an error or a timeout.
	NoData bool
	// Detail is safe to print. A failure's gives the value and the bound.
	Detail string
	// isHeldUp marks a timeout in asking Azure, whose throttling can outlast one try.
	isHeldUp bool
}

func passed(format string, a ...any) Result {
	return Result{Verdict: Pass, Detail: fmt.Sprintf(format, a...)}
}

func failed(format string, a ...any) Result {
	return Result{Verdict: Fail, Detail: fmt.Sprintf(format, a...)}
}

func noData(format string, a ...any) Result {
	return Result{NoData: true, Detail: fmt.Sprintf(format, a...)}
}

func unknown(err error) Result { return Result{Detail: err.Error()} }

// severity orders results: a failure, then an error, then no data, then a pass.
func (r Result) severity() int {
	switch {
	case r.Verdict == Pass:
		return 0
	case r.Verdict == Fail:
		return 3
	case r.NoData:
		return 1
	}
	return 2
}

// EvaluateAll asks the checks in turn, until one fails. Unless all pass it returns the worst result,
// whose Detail begins with its check's name.
func EvaluateAll(ctx context.Context, checks []Check, s Subject) Result {
	worst := Result{Verdict: Pass}
	for _, c := range checks {
		if r := c.Evaluate(ctx, s); r.severity() > worst.severity() {
			worst = r
			worst.Detail = c.Name() + ": " + r.Detail
		}
		if worst.Verdict == Fail {
			break
		}
	}
	return worst
}

// limited bounds an evaluation. The context's cause says how long it was given.
func limited(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	timeout = cmp.Or(timeout, DefaultTimeout)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
}

// throttlePatience is how long a check that Azure holds up is asked again before it refuses a change.
const throttlePatience = 5 * time.Minute

// unanswered is the result of a request to Azure that has failed.
func unanswered(ctx context.Context, err error) Result {
	result := unknown(err)
	result.isHeldUp = ctx.Err() != nil
	return result
}

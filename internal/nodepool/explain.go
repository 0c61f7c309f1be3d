package nodepool

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/lifecycle"
	"github.com/azscale/azscale/internal/rotation"
)

// notStarted is a rotation that gave way after another had failed.
type notStarted struct{ after string }

func (e notStarted) Error() string {
	return fmt.Sprintf("The rotation of %s, in the same cluster, failed in this apply, and the same change might fail here too. "+
		"This pool is untouched. Correct the cause, then apply again.", e.after)
}

// waited words the end of a wait's context.
func waited(err error, forWhat string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("timed out while waiting for %s. Apply again, with more time in the timeouts block", forWhat)
	default:
		return fmt.Errorf("interrupted while waiting for %s. Apply again to continue", forWhat)
	}
}

// drainWords are in AKS's several codes and messages for a pod that would not leave.
var drainWords = regexp.MustCompile(`(?i)drain|disruption ?budget|\bPDB\b|UnsatisfiablePDB`)

// mayBeBlockedDrain reports whether a failure says so, ran out of time, or gives no reason.
func mayBeBlockedDrain(cause error) bool {
	failure, ok := errors.AsType[*azure.Error](cause)
	unexplained := ok && azure.IsRejection(failure) && failure.Code == ""
	return unexplained || errors.Is(cause, context.DeadlineExceeded) || drainWords.MatchString(cause.Error())
}

const drainAdvice = "Pods that cannot be evicted keep a node from draining, most often because a pod disruption budget allows no disruption: " +
	"`kubectl get pdb --all-namespaces` shows which. azscale has not overridden any budget. Make room in it and apply again, " +
	"or apply ignore_pod_disruption_budgets = true to delete the nodes regardless."

// explain adds to an error what it has left behind, and what to do next.
func (r *run) explain(err error) error {
	if _, skipped := errors.AsType[notStarted](err); skipped {
		return &lifecycle.Failure{Summary: "The rotation of node pool " + r.id.Name + " was not started", Err: err}
	}
	if _, isStale := errors.AsType[stalePlan](err); isStale {
		return &lifecycle.Failure{Summary: "Node pool " + r.id.Name + " has changed since the plan was made", Err: err}
	}
	failure, ok := errors.AsType[*rotation.StepError](err)
	if verdict, judged := errors.AsType[*rotation.Verdict](err); judged && !ok {
		return r.explainVerdict(verdict)
	}
	if !ok {
		return err
	}
	step := failure.Step
	summary, left := "Could not "+string(step.Action)+" node pool "+step.Pool, ""
	switch {
	case failure.Discarded:
		summary = "Could not create the interim pool for node pool " + r.id.Name
		left = fmt.Sprintf("Nothing is left of %s, and %s is untouched.", step.Pool, r.id.Name)
	case step.Rotating:
		summary = "The rotation of node pool " + r.id.Name + " stopped"
		left = fmt.Sprintf("The step was %q. No node goes before its stand-in is ready. "+
			"The next apply goes on from here, or turns back if the configuration does.", step)
	case step.Action == rotation.Settle || step.Action == rotation.Resize || step.Action == rotation.Hold || step.Action == rotation.Freeze:
		summary = "Could not update node pool " + step.Pool
	}
	evicts := step.Action == rotation.Drain || (step.Action == rotation.Delete && !step.Force)
	if evicts && mayBeBlockedDrain(failure.Cause) {
		left = paragraphs(drainAdvice, left)
	}
	return &lifecycle.Failure{Summary: summary, Err: fmt.Errorf("%w%s", failure.Cause, paragraphs("", left))}
}

func paragraphs(first, second string) string {
	if second == "" {
		return first
	}
	return first + "\n\n" + second
}

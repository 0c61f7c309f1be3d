package compute

import (
	"slices"
	"strings"
	"time"

	"github.com/sosodev/duration"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
)

const (
	repairPolicy = "properties.automaticRepairsPolicy"
	// futileRounds is how many rounds of repairs may leave instances unhealthy
	// before Azure suspends the service.
	futileRounds = 3
)

// repairs is the state of a set's automatic repairs.
type repairs struct {
	suspended, underWay bool
	// futile counts the rounds since one last made an instance healthy.
	futile int
	// due is when the next check is queued for, if one is.
	due time.Time
}

// span reads an ISO 8601 duration such as PT10M.
func span(text string) (time.Duration, bool) {
	parsed, err := duration.Parse(text)
	if err != nil || parsed.Negative {
		return 0, false
	}
	return parsed.ToTimeDuration(), true
}

func (s *ScaleSet) repairState() string {
	switch {
	case !s.doc.Bool(repairPolicy + ".enabled"):
		return "NotRunning"
	case s.repairs.suspended:
		return "Suspended"
	default:
		return "Running"
	}
}

func (s *ScaleSet) setRepairState(r *arm.Request) (*arm.Response, error) {
	action := r.Body.String("action")
	if !arm.ContainsFold([]string{"Suspend", "Resume"}, action) {
		return nil, arm.InvalidParameter("action", "The action must be Suspend or Resume.")
	}
	s.repairs.suspended, s.repairs.futile = strings.EqualFold(action, "Suspend"), 0
	s.watchAll()
	op := s.begin()
	s.cloud.Clock.After(modelWriteTime, func() { op.Finish(nil) })
	return r.Accepted(op), nil
}

// repairDue returns when the instance's grace period ends, if it needs a repair.
func (vm *Instance) repairDue() (time.Time, bool) {
	if vm.state != record.Unhealthy || vm.health.state != unhealthy || vm.activity != "" ||
		vm.protectedFromActions || vm.protectedFromScaleIn || vm.set.repairState() != "Running" {
		return time.Time{}, false
	}
	grace, _ := span(vm.set.doc.String(repairPolicy + ".gracePeriod"))
	return vm.provisioned.Add(grace), true
}

// watch makes sure that a check is queued for when the instance is due a repair.
func (vm *Instance) watch() {
	s := vm.set
	due, needed := vm.repairDue()
	if !needed || s.repairs.underWay || !s.repairs.due.IsZero() && !s.repairs.due.After(due) {
		return
	}
	s.repairs.due = due
	s.cloud.Clock.After(due.Sub(s.cloud.Clock.Now()), s.repair)
}

func (s *ScaleSet) watchAll() {
	for _, vm := range s.Instances() {
		vm.watch()
	}
}

// repair repairs up to 5% of the instances, and then looks again.
func (s *ScaleSet) repair() {
	s.repairs.due = time.Time{}
	if s.repairs.underWay {
		return
	}
	batch := slices.DeleteFunc(s.Instances(), func(vm *Instance) bool {
		due, needed := vm.repairDue()
		return !needed || due.After(s.cloud.Clock.Now())
	})
	if batch = batch[:min(len(batch), max(s.Capacity()/20, 1))]; len(batch) == 0 {
		s.watchAll()
		return
	}
	s.repairs.underWay = true
	judge := func() {
		s.repairs.futile++
		if slices.ContainsFunc(batch, func(vm *Instance) bool { return vm.state.Serves() }) {
			s.repairs.futile = 0
		}
		s.repairs.underWay, s.repairs.suspended = false, s.repairs.suspended || s.repairs.futile >= futileRounds
		s.watchAll()
	}
	done := func(*arm.Error) { s.cloud.Clock.After(time.Minute, judge) }
	switch s.doc.String(repairPolicy + ".repairAction") {
	case "Restart":
		Each(batch, (*Instance).Restart, done)
	case "Reimage":
		Each(batch, (*Instance).Reimage, done)
	default:
		Each(batch, (*Instance).Delete, nil)
		batch = s.Add(len(batch), done)
	}
}

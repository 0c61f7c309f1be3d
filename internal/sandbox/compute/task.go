package compute

import (
	"net/http"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

// task is work in several parts. It ends with the first failure among them, once
// all have ended and it has been released.
type task struct {
	open    int
	failure *arm.Error
	done    Done
}

func newTask(done Done) *task { return &task{open: 1, done: done} }

// part adds a part, and returns the function that ends it.
func (t *task) part() Done {
	t.open++
	return t.end
}

// release says that no more parts will be added.
func (t *task) release() { t.end(nil) }

func (t *task) end(failure *arm.Error) {
	if t.failure == nil {
		t.failure = failure
	}
	if t.open--; t.open == 0 {
		t.done.tell(t.failure)
	}
}

// Each starts an action, such as (*Instance).Upgrade, on all the instances at
// once. With no instances it is done before it returns.
func Each(instances []*Instance, action func(*Instance, Done), done Done) {
	work := newTask(done)
	for _, vm := range instances {
		action(vm, work.part())
	}
	work.release()
}

func preempted() *arm.Error {
	return arm.Errorf(http.StatusConflict, "OperationPreempted", "Operation execution has been preempted by a more recent operation.")
}

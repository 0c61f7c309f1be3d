package standin

import (
	"net/http"
	"strings"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

// topLevel is the number of segments that name a top-level resource.
const topLevel = 3

// address is a path below a scope's /providers: a namespace, then types and
// names in turn. An extension resource, such as a role assignment, has the pair
// "providers" and another namespace before its type.
type address struct {
	scope    string
	segments []string
}

func (a address) id() string   { return a.scope + "/providers/" + strings.Join(a.segments, "/") }
func (a address) name() string { return a.segments[len(a.segments)-1] }

// namesResource is false for a collection or an action.
func (a address) namesResource() bool { return len(a.segments)%2 == 1 }

func (a address) up(segments int) address {
	return address{a.scope, a.segments[:len(a.segments)-segments]}
}

func (a address) top() address { return address{a.scope, a.segments[:topLevel]} }

func (a address) resourceType() string {
	name := a.segments[0]
	for i := 1; i < len(a.segments); i += 2 {
		if strings.EqualFold(a.segments[i], "providers") && i+1 < len(a.segments) {
			name = a.segments[i+1]
		} else {
			name += "/" + a.segments[i]
		}
	}
	return name
}

func (a address) notFound(r *arm.Request) error {
	if len(a.segments) == topLevel && r.Group != nil {
		return arm.ResourceNotFound(strings.Join(a.segments, "/"), r.Group.Name)
	}
	return arm.Errorf(http.StatusNotFound, "NotFound", "Resource %s not found.", a.id())
}

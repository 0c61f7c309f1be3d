package arm

import (
	"slices"
	"strings"
)

// Resource is a top-level resource, as ARM itself needs to know it. Children,
// such as subnets and instances, are their provider's business.
type Resource interface {
	// Document returns the resource as a GET shows it, with at least id, name,
	// type and location. The caller must not change it.
	Document() Doc
	// Remove ends the resource at once, because its group is being deleted.
	Remove()
}

// Store keeps a resource under its ID, in place of any other.
func (c *Cloud) Store(id string, resource Resource) { c.resources[strings.ToLower(id)] = resource }

// Forget takes a resource out of the store, without calling Remove.
func (c *Cloud) Forget(id string) { delete(c.resources, strings.ToLower(id)) }

// Find returns the resource with an ID, if there is one and it is a T.
func Find[T Resource](c *Cloud, id string) (T, bool) {
	resource, ok := c.resources[strings.ToLower(id)].(T)
	return resource, ok
}

// List returns the resources that are a T and lie below a scope (the ID of a
// subscription or group), ordered by ID. List[Resource] returns all of them.
func List[T Resource](c *Cloud, scope string) []T {
	var found []T
	for _, id := range sortedKeysBelow(c.resources, scope) {
		if resource, ok := c.resources[id].(T); ok {
			found = append(found, resource)
		}
	}
	return found
}

// Scope returns the ID of the request's group or, without one, its subscription.
func (r *Request) Scope() string {
	if r.Group != nil {
		return r.Group.ID
	}
	return "/subscriptions/" + r.Subscription()
}

func sortedKeysBelow[T any](byID map[string]T, scope string) []string {
	prefix := strings.ToLower(scope) + "/"
	var ids []string
	for id := range byID {
		if strings.HasPrefix(id, prefix) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

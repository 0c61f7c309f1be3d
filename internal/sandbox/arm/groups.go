package arm

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

const groupDeletion = 15 * time.Second

var groupName = regexp.MustCompile(`^[-\pL\pN_.()]{0,89}[-\pL\pN_()]$`)

// IsGroupName reports whether Azure takes a name for a resource group.
func IsGroupName(name string) bool { return groupName.MatchString(name) }

// Group is a resource group.
type Group struct {
	// ID and Name have the letter case that the group was created with.
	ID           string
	Name         string
	Subscription string
	Location     string
	Tags         Doc
	// ManagedBy is the ID of the resource that owns the group, if any.
	ManagedBy string

	deletion *Operation
}

// ResourceID returns the ID of a resource in the group, given a type such as
// "Microsoft.Compute/virtualMachineScaleSets".
func (g *Group) ResourceID(resourceType, name string) string {
	return g.ID + "/providers/" + resourceType + "/" + name
}

func (g *Group) document() Doc {
	doc := Doc{
		"id": g.ID, "name": g.Name, "type": "Microsoft.Resources/resourceGroups", "location": g.Location,
		"properties": Doc{"provisioningState": "Succeeded"},
	}
	if g.deletion != nil {
		doc.Set("properties.provisioningState", "Deleting")
	}
	if g.Tags != nil {
		doc["tags"] = g.Tags
	}
	if g.ManagedBy != "" {
		doc["managedBy"] = g.ManagedBy
	}
	return doc
}

func groupID(subscription, name string) string {
	return "/subscriptions/" + subscription + "/resourceGroups/" + name
}

// Group returns a resource group, or nil.
func (c *Cloud) Group(subscription, name string) *Group {
	return c.groups[strings.ToLower(groupID(subscription, name))]
}

// EnsureGroup returns a resource group, creating it if need be.
func (c *Cloud) EnsureGroup(subscription, name, location string) *Group {
	group := c.Group(subscription, name)
	if group == nil {
		group = &Group{ID: groupID(subscription, name), Name: name, Subscription: subscription, Location: Location(location)}
		c.groups[strings.ToLower(group.ID)] = group
	}
	return group
}

// RemoveGroup deletes a resource group and everything in it, at once.
func (c *Cloud) RemoveGroup(group *Group) {
	if c.groups[strings.ToLower(group.ID)] != group {
		return
	}
	delete(c.groups, strings.ToLower(group.ID))
	for _, id := range sortedKeysBelow(c.resources, group.ID) {
		// Removing one resource may have removed others.
		if resource := c.resources[id]; resource != nil {
			resource.Remove()
			c.Forget(id)
		}
	}
}

func (c *Cloud) routeGroups() {
	c.Handle("GET "+InSubscription+"/resourceGroups", c.listGroups)
	c.Handle("PUT "+InGroup, c.putGroup)
	c.Handle("PATCH "+InGroup, c.updateGroup)
	c.Handle("DELETE "+InGroup, c.deleteGroup)
	c.Handle("GET "+InGroup, func(r *Request) (*Response, error) { return OK(r.Group.document()), nil })
	c.Handle("HEAD "+InGroup, func(*Request) (*Response, error) { return Reply(http.StatusNoContent, nil), nil })
}

// findGroup sets r.Group, and refuses a request whose group is missing or going.
func (c *Cloud) findGroup(r *Request) error {
	name := r.Param("group")
	if name == "" {
		return nil
	}
	r.Group = c.Group(r.Subscription(), name)
	creates := r.Method == http.MethodPut
	switch {
	case r.Group == nil && (!creates || len(r.segments) > len(split(InGroup))):
		return Errorf(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.", name)
	case r.Group != nil && r.Group.deletion != nil && creates:
		return Errorf(http.StatusConflict, "ResourceGroupBeingDeleted", "The resource group '%s' is being deleted and cannot perform this operation.", name)
	default:
		return nil
	}
}

func (c *Cloud) listGroups(r *Request) (*Response, error) {
	ids := sortedKeysBelow(c.groups, "/subscriptions/"+r.Subscription())
	return Page(r, ids, func(id string) string { return id }, func(id string) Doc { return c.groups[id].document() })
}

func (c *Cloud) putGroup(r *Request) (*Response, error) {
	name, location := r.Param("group"), Location(r.Body.String("location"))
	switch {
	case location == "":
		return nil, LocationRequired()
	case !groupName.MatchString(name):
		return nil, Errorf(http.StatusBadRequest, "InvalidResourceGroup",
			"The resource group name '%s' must be up to 90 letters, digits, underscores, hyphens, periods or parentheses, and not end in a period.", name)
	case r.Group != nil && r.Group.Location != location:
		return nil, Errorf(http.StatusConflict, "InvalidResourceGroupLocation", "The resource group already exists in location '%s'.", r.Group.Location)
	}
	if err := CheckTags(r.Body); err != nil {
		return nil, err
	}
	status := http.StatusOK
	if r.Group == nil {
		status = http.StatusCreated
	}
	group := c.EnsureGroup(r.Subscription(), name, location)
	group.Tags, group.ManagedBy = r.Body.Doc("tags"), r.Body.String("managedBy")
	return Reply(status, group.document()), nil
}

func (c *Cloud) updateGroup(r *Request) (*Response, error) {
	if err := CheckTags(r.Body); err != nil {
		return nil, err
	}
	if r.Body.Has("tags") {
		r.Group.Tags = r.Body.Doc("tags")
	}
	if r.Body.Has("managedBy") {
		r.Group.ManagedBy = r.Body.String("managedBy")
	}
	return OK(r.Group.document()), nil
}

func (c *Cloud) deleteGroup(r *Request) (*Response, error) {
	group := r.Group
	if group.deletion == nil {
		group.deletion = c.Begin("Microsoft.Resources", group.Location, group.ID)
		c.Clock.After(groupDeletion, func() {
			c.RemoveGroup(group)
			group.deletion.Finish(nil)
		})
	}
	return r.Accepted(group.deletion), nil
}

package azure

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const scaleSetType = "Microsoft.Compute/virtualMachineScaleSets"

// ID names a resource that sits directly in a resource group.
type ID struct {
	Subscription  string
	ResourceGroup string
	Type          string // with its namespace, such as Microsoft.Compute/virtualMachineScaleSets
	Name          string
}

// ScaleSetID names a virtual machine scale set.
func ScaleSetID(subscription, group, name string) ID {
	return ID{Subscription: subscription, ResourceGroup: group, Type: scaleSetType, Name: name}
}

// ParseScaleSetID reads a scale set's ID, as ParseID does.
func ParseScaleSetID(text string) (ID, error) { return ParseID(text, scaleSetType, "a scale set") }

// ParseID reads the ID of a resource of one type, which noun names in the error. The fixed segments
// may be in any letter case, as they are in Azure's answers; the names keep theirs.
func ParseID(text, resourceType, noun string) (ID, error) {
	path := strings.Trim(strings.TrimSpace(text), "/")
	if parts := strings.Split(path, "/"); len(parts) == 8 && !slices.ContainsFunc(parts, namesNothing) {
		if id := (ID{parts[1], parts[3], resourceType, parts[7]}); strings.EqualFold(id.String(), "/"+path) {
			return id, nil
		}
	}
	return ID{}, fmt.Errorf("%q is not the ID of %s, which looks like %s", text, noun, ID{"SUBSCRIPTION", "GROUP", resourceType, "NAME"})
}

// String is the ID as Azure and Terraform show it.
func (id ID) String() string {
	return "/subscriptions/" + id.Subscription + "/resourceGroups/" + id.ResourceGroup + "/providers/" + id.Type + "/" + id.Name
}

// Path is the ID escaped for use as a Request's Path.
func (id ID) Path() string {
	return ID{url.PathEscape(id.Subscription), url.PathEscape(id.ResourceGroup), id.Type, url.PathEscape(id.Name)}.String()
}

// ScopeID is the ID of a resource group, or of the subscription if group is empty.
func ScopeID(subscription, group string) string {
	if group == "" {
		return "/subscriptions/" + subscription
	}
	return "/subscriptions/" + subscription + "/resourceGroups/" + group
}

// ScopePath is that ID escaped for use in a Request's Path.
func ScopePath(subscription, group string) string {
	return ScopeID(url.PathEscape(subscription), url.PathEscape(group))
}

var subscriptionInID = regexp.MustCompile(`(?i)^/subscriptions/([^/]+)`)

// SubscriptionOf returns the subscription in the ID of any resource, or "" if it has none.
func SubscriptionOf(id string) string {
	if match := subscriptionInID.FindStringSubmatch(id); match != nil {
		return match[1]
	}
	return ""
}

// namesNothing reports whether a path segment would make a request reach some other resource.
func namesNothing(segment string) bool {
	return segment == "" || segment == "." || segment == ".."
}

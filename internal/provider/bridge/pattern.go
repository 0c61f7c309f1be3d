package bridge

import (
	"fmt"
	"strings"
)

const subscriptionPart = "subscription_id"

// idPattern is a resource ID in which each part of the resource's identity is a {name}.
type idPattern string

func (p idPattern) segments() []string { return strings.Split(string(p), "/") }

func partName(segment string) (string, bool) {
	return strings.Trim(segment, "{}"), strings.HasPrefix(segment, "{")
}

func (p idPattern) names() []string {
	var names []string
	for _, segment := range p.segments() {
		if name, ok := partName(segment); ok {
			names = append(names, name)
		}
	}
	return names
}

// split takes an ID apart. Its fixed segments may be in any letter case, as they are in Azure's answers.
func (p idPattern) split(id string) (map[string]string, error) {
	wanted, given := p.segments(), strings.Split("/"+strings.Trim(strings.TrimSpace(id), "/"), "/")
	parts, fits := map[string]string{}, len(wanted) == len(given)
	for i := 0; fits && i < len(wanted); i++ {
		if name, ok := partName(wanted[i]); ok {
			parts[name], fits = given[i], given[i] != ""
		} else {
			fits = strings.EqualFold(wanted[i], given[i])
		}
	}
	if !fits {
		return nil, fmt.Errorf("%q is not an ID of this resource type, which looks like %s", id, p)
	}
	return parts, nil
}

func (p idPattern) join(parts map[string]string) string {
	segments := p.segments()
	for i, segment := range segments {
		if name, ok := partName(segment); ok {
			segments[i] = parts[name]
		}
	}
	return strings.Join(segments, "/")
}

package cause

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/azscale/azscale/internal/explain/finding"
	"github.com/azscale/azscale/internal/explain/plan"
)

// step is a link on the way back from a change. Each points to the one before, so leads share their start.
type step struct {
	at hcl.Range
	// plain holds nothing but names from the configuration. full adds keys and values, and is shown
	// only if the trace has met no secret.
	plain, full string
	before      *step
}

func (s *step) then(at hcl.Range, plain, full string) *step { return &step{at, plain, full, s} }

// trail lists the steps up to this one.
func (s *step) trail() []*step {
	var steps []*step
	for ; s != nil; s = s.before {
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	return steps
}

func (s *step) show(secret bool) finding.Step {
	text := s.full
	if secret || text == "" {
		text = s.plain
	}
	return finding.Step{Place: finding.At(s.at), Text: text}
}

// evidence says how well a lead explains a change.
type evidence int

const (
	// written is a value in the configuration, which someone may have edited.
	written evidence = iota
	// given is an input, such as a variable or a file, whose earlier value no plan holds.
	given
	// proven is shown by the plan itself.
	proven
)

// lead is a place where a change may have begun.
type lead struct {
	origin   *step
	evidence evidence
	// direct is true when the origin's value is the very value that changed.
	direct bool
}

// maxOrigins keeps a list of candidates short enough to be of use.
const maxOrigins = 8

// conclude fills in a cause's origins, and the steps that lead to them.
func (t *tracer) conclude(cause *finding.Cause, leads []lead) {
	if slices.ContainsFunc(leads, func(l lead) bool { return l.evidence == proven }) {
		leads = slices.DeleteFunc(leads, func(l lead) bool { return l.evidence != proven })
	}
	origins, steps := map[finding.Step]bool{}, map[string]bool{}
	for _, lead := range leads {
		origin := lead.origin.show(t.secret)
		if origins[origin] {
			continue
		}
		if origins[origin] = true; len(origins) > maxOrigins {
			cause.Origins = append(cause.Origins, finding.Origin{Step: finding.Step{Text: "further inputs, which are not listed"}})
			break
		}
		cause.Origins = append(cause.Origins, finding.Origin{Step: origin, Certain: lead.evidence == proven || lead.direct})
		for _, step := range lead.origin.before.trail() {
			if shown := step.show(t.secret); !steps[shown.Text] {
				steps[shown.Text], cause.Steps = true, append(cause.Steps, shown)
			}
		}
	}
	if len(cause.Origins) > 1 && leads[0].evidence != proven {
		for i := range cause.Origins {
			cause.Origins[i].Certain = false
		}
	}
}

// maxShown is the longest value that is printed. A longer one is a script or a document, which may hold anything.
const maxShown = 200

// show writes a value that is short and simple, and returns "" for any other.
func show(value plan.Value) string {
	switch {
	case value.Unknown():
		return "a value known only after apply"
	case value.Null():
		return "null"
	case value.Kind() != "string":
		return value.Text()
	case utf8.RuneCountInString(value.Text()) > maxShown || embedsSecret.MatchString(value.Text()):
		return ""
	default:
		return strconv.Quote(value.Text())
	}
}

package cause

import (
	"regexp"
	"slices"

	"github.com/azscale/azscale/internal/tfconfig"
)

// embedsSecret matches text that is more than a name or an ID: a script, a document, a connection
// string, or a URL with a query or a user. Nobody marks those sensitive, and they often are.
var embedsSecret = regexp.MustCompile(`[\n{=?@]`)

// mind notes a secret among the names that the trace passes, after which it shows no values at all.
func (t *tracer) mind(names ...string) {
	t.secret = t.secret || slices.ContainsFunc(names, tfconfig.SoundsSecret)
}

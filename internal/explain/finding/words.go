package finding

import (
	"fmt"
	"strings"

	"github.com/azscale/azscale/internal/tfconfig"
)

// Count gives a number with its noun: "1 pool", "4 pools".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// maxListed keeps a sentence readable. The JSON's own lists are never cut.
const maxListed = 6

// List joins names as a sentence would.
func List(names []string) string {
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last > maxListed:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// NewFix makes a fix from edits to a module's files. It keeps no edits if any is to a JSON file.
func NewFix(summary string, module *tfconfig.Module, edits ...tfconfig.Edit) Fix {
	fix := Fix{Summary: summary}
	for _, edit := range edits {
		file := module.File(edit.File)
		if file == nil || file.JSON() {
			return Fix{Summary: summary}
		}
		fix.Edits = append(fix.Edits, Edit{Place{edit.File, file.Line(edit.Start)}, edit.Start, edit.End, edit.Text})
	}
	return fix
}

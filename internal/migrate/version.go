package migrate

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/hashicorp/go-version"

	"github.com/azscale/azscale/internal/tfconfig"
)

// firstMinor is the first Terraform 1.x in which a moved block can change a resource's type.
const firstMinor = 8

var versionNumber = regexp.MustCompile(`\d+(\.\d+)*`)

// noteVersions points out a required_version that no version able to make the move would meet.
func (m *migrator) noteVersions(module *tfconfig.Module) {
	for _, file := range module.Files {
		for _, block := range tfconfig.Blocks(file.Body, "terraform") {
			expr := tfconfig.Argument(block.Body, "required_version")
			if text, _ := tfconfig.Literal(expr); tooOld(text) {
				m.note(Check, expr.Range(), "required_version allows only versions that cannot make the move. It needs Terraform 1.8 or OpenTofu 1.10, or later.")
			}
		}
	}
}

func tooOld(required string) bool {
	constraints, err := version.NewConstraint(required)
	if err != nil {
		return false
	}
	// A range cannot be asked for its top, so the versions that it names are tried, and one late in each series.
	candidates := versionNumber.FindAllString(required, -1)
	for minor := firstMinor; minor < 100; minor++ {
		candidates = append(candidates, fmt.Sprintf("1.%d.99", minor))
	}
	first := version.Must(version.NewVersion(fmt.Sprintf("1.%d", firstMinor)))
	return !slices.ContainsFunc(candidates, func(text string) bool {
		candidate, err := version.NewVersion(text)
		return err == nil && !candidate.LessThan(first) && constraints.Check(candidate)
	})
}

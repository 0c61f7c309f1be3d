package tfconfig

import (
	"os"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var (
	valuesName    = regexp.MustCompile(`\.tfvars(\.json)?$`)
	automaticName = regexp.MustCompile(`(^terraform|\.auto)\.tfvars(\.json)?$`)
)

// ValueFiles returns the variable files that both tools load unasked, the one that wins first.
// One that cannot be read is left out: they only ever add detail.
func (c *Config) ValueFiles() []*hclsyntax.Body {
	entries, _ := os.ReadDir(c.Dir)
	var plain, automatic []*hclsyntax.Body
	for _, entry := range slices.Backward(entries) {
		name := entry.Name()
		if !automaticName.MatchString(name) {
			continue
		}
		source, err := readSource(c.Path(name), name)
		if err != nil {
			continue
		}
		switch file, err := Parse(name, source); {
		case err != nil:
		case valuesName.ReplaceAllString(name, "") == "terraform":
			plain = append(plain, file.Body)
		default:
			automatic = append(automatic, file.Body)
		}
	}
	return append(automatic, plain...)
}

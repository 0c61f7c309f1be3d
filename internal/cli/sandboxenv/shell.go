package sandboxenv

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Shell is the syntax of a command interpreter.
type Shell struct {
	// Failure is a statement that fails. A shell evaluates empty output with success, and would go
	// on to the next command with the user's real credentials.
	Failure string

	set, unset string // formats
	escaper    *strings.Replacer
}

// ShellNamed returns the syntax of sh, fish or powershell.
func ShellNamed(name string) (Shell, error) {
	switch name {
	case "sh", "bash", "zsh":
		return Shell{Failure: "false", set: "export %s='%s';\n", unset: "unset %s;\n", escaper: strings.NewReplacer(`'`, `'\''`)}, nil
	case "fish":
		return Shell{Failure: "false", set: "set -gx %s '%s';\n", unset: "set -gu %s;\n", escaper: strings.NewReplacer(`'`, `\'`, `\`, `\\`)}, nil
	case "powershell", "pwsh":
		return Shell{
			Failure: "throw 'azscale sandbox env failed'",
			set:     "$env:%s = '%s';\n",
			unset:   "$env:%s = $null;\n",
			// PowerShell takes typographic quotes for plain ones.
			escaper: strings.NewReplacer(`'`, `''`, "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛"),
		}, nil
	}
	return Shell{}, fmt.Errorf("unknown shell %q: use sh, fish or powershell", name)
}

var identifier = regexp.MustCompile(`^\w+$`)

// Script returns the statements that make the changes in a running shell.
func (e Environment) Script(shell Shell) string {
	var script strings.Builder
	for _, name := range e.Unset {
		// Any other name cannot be written in a shell, and no client reads one.
		if identifier.MatchString(name) {
			fmt.Fprintf(&script, shell.unset, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Set)) {
		fmt.Fprintf(&script, shell.set, name, shell.escaper.Replace(e.Set[name]))
	}
	return script.String()
}

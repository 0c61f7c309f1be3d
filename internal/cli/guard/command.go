package guard

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const shellWord = `("[^"]*"|'[^']*'|[^\s;&|()]+)`

var (
	scriptDirectory = regexp.MustCompile(`(?:^|[\s;&|(])(?:-chdir=|cd\s+)` + shellWord)
	scriptState     = regexp.MustCompile(`\s--?state(?:-out)?[= ]` + shellWord)
)

// Folders returns the folders that command is likely to run Terraform in: the one that its -chdir=
// argument names, or else the working directory and those that an inline shell script names with
// cd or -chdir=. It cannot see into script files. dataDir is the value of TF_DATA_DIR.
func Folders(command []string, dataDir string) []Folder {
	var named, scripted, states []string
	for i, argument := range command {
		option, value, hasValue := strings.Cut(argument, "=")
		switch option {
		case "-chdir":
			named = append(named, value)
		case "-state", "--state", "-state-out", "--state-out":
			if !hasValue && i+1 < len(command) {
				value = command[i+1]
			}
			states = append(states, value)
		default:
			scripted = append(scripted, wordsAfter(scriptDirectory, argument)...)
			states = append(states, wordsAfter(scriptState, argument)...)
		}
	}
	if len(named) == 0 {
		named = append([]string{"."}, scripted...)
	}

	var folders []Folder
	for _, path := range named {
		folder := Folder{Path: filepath.Clean(path)}
		if slices.ContainsFunc(folders, func(known Folder) bool { return known.Path == folder.Path }) {
			continue
		}
		folder.DataDir = folder.resolve(cmp.Or(dataDir, ".terraform"))
		for _, state := range states {
			folder.States = append(folder.States, folder.resolve(state))
		}
		folders = append(folders, folder)
	}
	return folders
}

func wordsAfter(pattern *regexp.Regexp, script string) []string {
	var words []string
	for _, match := range pattern.FindAllStringSubmatch(script, -1) {
		words = append(words, strings.Trim(match[1], `"'`))
	}
	return words
}

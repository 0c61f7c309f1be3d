package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link     = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	htmlID   = regexp.MustCompile(`<a id="([^"]*)"`)
	notInURL = regexp.MustCompile(`[^a-z0-9_ -]`)
)

func anchors(page string) (names []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notInURL.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	for _, found := range htmlID.FindAllStringSubmatch(page, -1) {
		names = append(names, found[1])
	}
	return names
}

func TestLinksLeadSomewhereAndEveryGuideIsInTheIndex(t *testing.T) {
	t.Chdir("../..")
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := filepath.Glob(pattern) // the pattern is valid
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	index := texts[filepath.Join("docs", "index.md")]
	for path, text := range texts {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			if _, err := os.Stat(target); err != nil || (found[2] != "" && !slices.Contains(anchors(texts[target]), found[2])) {
				t.Errorf("%s: %s leads nowhere", path, found[0])
			}
		}
		if filepath.Base(filepath.Dir(path)) == "guides" && (!strings.Contains(index, "(guides/"+filepath.Base(path)) || !strings.Contains(text, "\nsubcategory: ")) {
			t.Errorf("%s needs a link from the index, and a subcategory", path)
		}
	}
	if index == "" {
		t.Error("there is no index")
	}
}

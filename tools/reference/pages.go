package main

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// generated matches every page that this command owns. The rest of docs/ is written by hand.
var generated = []string{"index.md", "resources/*", "data-sources/*", "functions/*", "actions/*", "list-resources/*", "guides/command-*"}

// pages maps a path below docs/ to its text.
type pages map[string]string

func readPages(dir string) (pages, error) {
	found, files := pages{}, os.DirFS(dir)
	for _, pattern := range generated {
		names, err := fs.Glob(files, pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			text, err := fs.ReadFile(files, name)
			if err != nil {
				return nil, err
			}
			// Git on Windows checks pages and templates out with CRLF.
			found[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return found, nil
}

// differFrom names the pages that are changed in, missing from or left over in other.
func (p pages) differFrom(other pages) []string {
	all := maps.Clone(other)
	maps.Copy(all, p)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return p[name] == other[name] })
}

// write brings the named pages in dir up to date, which removes those that p lacks.
func (p pages) write(dir string, names []string) error {
	for _, name := range names {
		path := filepath.Join(dir, filepath.FromSlash(name))
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if text, wanted := p[name]; err == nil && wanted {
			err = os.WriteFile(path, []byte(text), 0o644)
		} else if err == nil {
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

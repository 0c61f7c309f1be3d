package tfconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
)

func lay(t *testing.T, files map[string]string) string {
	t.Helper()
	archive := &txtar.Archive{}
	for name, text := range files {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(text)})
	}
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// chain is modules that each call the next, that many times.
func chain(depth, calls int) map[string]string {
	files := map[string]string{"main.tf": `module "m" { source = "./m1" }`, fmt.Sprintf("m%d/main.tf", depth): ""}
	for level := 1; level < depth; level++ {
		for call := range calls {
			files[fmt.Sprintf("m%d/main.tf", level)] += fmt.Sprintf("module \"c%d\" { source = \"../m%d\" }\n", call, level+1)
		}
	}
	return files
}

func TestRefusals(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("locals {}")
	for want, files := range map[string]map[string]string{
		"has no .tf or .tofu files":                      {"README.md": "", ".#main.tf": ""},
		"with a bare carriage return":                    {"main.tf": "# all of it is this comment\rlocals {}\r"},
		"main.tf is saved as UTF-16":                     {"main.tf": utf16},
		"main.tf:2: Invalid character encoding":          {"main.tf": "locals {\n a = \"caf\xe9\"\n}"},
		"main.tf:1: Unclosed configuration block":        {"main.tf": "locals {\n"},
		"main.tf.json:1: ":                               {"main.tf.json": `{"locals": `},
		"main.tf:1: a resource block takes 2 labels":     {"main.tf": `resource "a" {}`},
		"b.tf:1: local.a is already declared at a.tf:1":  {"a.tf": "locals { a = 1 }", "b.tf": "locals { a = 2 }"},
		"main.tf:1: module.m: there is no folder gone":   {"main.tf": `module "m" { source = "./gone" }`},
		"m/main.tf:1: module.up: the module in . calls":  {"main.tf": `module "m" { source = ".\\m" }`, "m/main.tf": `module "up" { source = "../" }`},
		"nests brackets deeper than the limit of 2000":   {"main.tf": "locals { a = " + strings.Repeat("(", 100_000)},
		"modules are nested deeper than the limit of 32": chain(MaxModuleDepth+1, 1),
		"more module calls than the limit of 20000":      chain(30, 2),
	} {
		if _, err := Load(lay(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLimitsAreInclusive(t *testing.T) {
	if _, err := Load(lay(t, chain(MaxModuleDepth, 1))); err != nil {
		t.Error(err)
	}
}

func TestLargeFileIsNotRead(t *testing.T) {
	dir := lay(t, map[string]string{"main.tf": ""})
	if err := os.Truncate(filepath.Join(dir, "main.tf"), MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(dir); err == nil || err.Error() != "main.tf is larger than the limit of 16 MiB a file" {
		t.Errorf("got %v", err)
	}
}

// Both tools follow a link to a module before they read "..", and so does a shell's working folder.
func TestLinkedFolders(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir := lay(t, map[string]string{
		"live/main.tf":     "module \"linked\" { source = \"./x\" }\nmodule \"plain\" { source = \"../shared/x\" }",
		"shared/x/main.tf": `module "y" { source = "../y" }`,
		"shared/y/main.tf": "",
	})
	link := filepath.Join(dir, "live", "x")
	if err := os.Symlink("../shared/x", link); err != nil {
		t.Fatal(err)
	}
	config, err := Load(filepath.Join(dir, "live"))
	if err != nil {
		t.Fatal(err)
	}
	if linked := config.Root.Child("linked"); linked.Module != config.Root.Child("plain").Module || linked.Child("y").Module.Dir != "../shared/y" {
		t.Errorf("the linked module is in %s, and calls %s", linked.Module.Dir, linked.Child("y").Module.Dir)
	}
	t.Chdir(link)
	for _, root := range []string{link, ".", "../x"} {
		if _, err := Load(root); err != nil {
			t.Errorf("%s: %v", root, err)
		}
	}
}

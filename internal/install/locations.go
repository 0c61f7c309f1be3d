package install

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Tool is a program that loads providers, by the name of its command.
type Tool string

// The tools read different files, though OpenTofu falls back on Terraform's.
const (
	Terraform Tool = "terraform"
	OpenTofu  Tool = "tofu"
)

// Locations says where the tools keep their files for one user.
type Locations struct {
	goos   string
	getenv func(string) string
}

// UserLocations returns the locations on this operating system under the environment getenv.
func UserLocations(getenv func(string) string) Locations {
	return Locations{goos: runtime.GOOS, getenv: getenv}
}

// DefaultMirror returns a directory that both tools search without being told to.
func (l Locations) DefaultMirror() (string, error) {
	if l.home() == "" {
		return "", errors.New("neither HOME nor APPDATA says where your files are; name a directory with --dir")
	}
	// OpenTofu stops reading its XDG directories as soon as ~/.terraform.d exists.
	if !exists(l.configDir(Terraform)) && slices.ContainsFunc(l.xdgOpenTofuDirs(), exists) {
		return l.dataMirrors()[0], nil
	}
	return filepath.Join(l.configDir(Terraform), "plugins"), nil
}

// home is the directory that holds the tools' per-user files.
func (l Locations) home() string {
	if l.goos == "windows" {
		return l.getenv("APPDATA")
	}
	return l.getenv("HOME")
}

// configFiles returns the CLI configuration files that tool reads, in its order.
func (l Locations) configFiles(tool Tool) []string {
	if named := cmp.Or(l.getenv("TF_CLI_CONFIG_FILE"), l.getenv("TERRAFORM_CONFIG")); named != "" {
		return existing(named)
	}
	if l.home() == "" {
		return nil
	}
	files := existing(l.mainConfigCandidates(tool)...)
	files = files[:min(1, len(files))]
	entries, _ := os.ReadDir(l.configDir(tool)) // Most users have no such directory.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".tfrc") || strings.HasSuffix(name, ".tfrc.json") {
			files = append(files, filepath.Join(l.configDir(tool), name))
		}
	}
	return files
}

func (l Locations) mainConfigCandidates(tool Tool) []string {
	terraform, tofu := filepath.Join(l.home(), ".terraformrc"), filepath.Join(l.home(), ".tofurc")
	if l.goos == "windows" {
		terraform, tofu = filepath.Join(l.home(), "terraform.rc"), filepath.Join(l.home(), "tofu.rc")
	}
	if tool == Terraform {
		return []string{terraform}
	}
	return []string{tofu, terraform, l.xdg("XDG_CONFIG_HOME", "opentofu", "tofurc")}
}

func (l Locations) configDir(tool Tool) string {
	if l.goos == "windows" {
		return filepath.Join(l.home(), "terraform.d")
	}
	dir := filepath.Join(l.home(), ".terraform.d")
	if tool == OpenTofu && !exists(dir) {
		return cmp.Or(l.xdg("XDG_CONFIG_HOME", "opentofu"), dir)
	}
	return dir
}

// impliedMirrors returns the existing directories that tool searches when no
// provider_installation block says otherwise.
func (l Locations) impliedMirrors(tool Tool) []string {
	dirs := []string{filepath.Join("terraform.d", "plugins"), filepath.Join(l.configDir(Terraform), "plugins")}
	if tool == OpenTofu {
		dirs = append(dirs, l.xdg("XDG_DATA_HOME", "opentofu", "plugins"))
	}
	return existing(append(dirs, l.dataMirrors()...)...)
}

// dataMirrors returns the mirrors that follow the operating system's convention, the user's first.
// OpenTofu kept Terraform's names for them.
func (l Locations) dataMirrors() []string {
	switch l.goos {
	case "windows":
		return []string{filepath.Join(l.home(), "HashiCorp", "Terraform", "plugins")}
	case "darwin":
		const support = "/Library/Application Support/io.terraform/plugins"
		return []string{filepath.Join(l.home(), support), support}
	}
	dirs := []string{cmp.Or(l.xdg("XDG_DATA_HOME"), filepath.Join(l.home(), ".local", "share"))}
	dirs = append(dirs, strings.Split(cmp.Or(l.getenv("XDG_DATA_DIRS"), "/usr/local/share:/usr/share"), ":")...)
	for i, dir := range dirs {
		dirs[i] = filepath.Join(dir, "terraform", "plugins")
	}
	return dirs
}

func (l Locations) xdgOpenTofuDirs() []string {
	return []string{l.xdg("XDG_CONFIG_HOME", "opentofu"), l.xdg("XDG_DATA_HOME", "opentofu")}
}

// xdg returns a path under the directory that variable names, or "" when it names none.
func (l Locations) xdg(variable string, elements ...string) string {
	if l.goos == "windows" || l.getenv(variable) == "" {
		return ""
	}
	return filepath.Join(l.getenv(variable), filepath.Join(elements...))
}

func existing(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

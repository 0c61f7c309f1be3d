// Package release_test installs azscale as a user would, outside the checkout, and tries it.
package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// newUser has an empty home, and a copy of a folder to work in.
func newUser(t *testing.T, folder string) shell {
	home := t.TempDir()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_") || strings.HasPrefix(entry, "XDG_") || strings.HasPrefix(entry, "ARM_")
	})
	user := shell{t, t.TempDir(), append(env, "HOME="+home, "USERPROFILE="+home, "APPDATA="+home, "CHECKPOINT_DISABLE=1", "AZSCALE_PROGRESS=off")}
	check(os.CopyFS(user.dir, os.DirFS(folder)))
	return user
}

// edit replaces what a pattern matches in a file, which must have it.
func (s shell) edit(name, pattern, replacement string) {
	s.t.Helper()
	path, matcher := filepath.Join(s.dir, name), regexp.MustCompile(pattern)
	text := must(os.ReadFile(path))
	if !matcher.Match(text) {
		s.t.Fatalf("%s has no %s", name, pattern)
	}
	check(os.WriteFile(path, matcher.ReplaceAll(text, []byte(replacement)), 0o600))
}

// cloneWorkingTree commits the files as they are now to a new repository, and clones that by its URL.
func cloneWorkingTree(t *testing.T) string {
	t.Helper()
	git, origin, clone := harness.Program(t, "git"), t.TempDir(), t.TempDir()
	root := must(filepath.Abs(filepath.Join("..", "..")))
	here := developer(t, root, "GIT_CONFIG_GLOBAL="+os.DevNull)
	here.run(git, "init", "--quiet", "--bare", origin)
	here.run(git, "--git-dir", origin, "--work-tree", root, "add", "--all")
	here.run(git, "--git-dir", origin, "--work-tree", root, "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--quiet", "--message", "Test")
	here.run(git, "clone", "--quiet", "file://"+filepath.ToSlash(origin), clone)
	return clone
}

type shell struct {
	t   *testing.T
	dir string
	env []string
}

// developer is a shell with Go's caches and no network. A git hook's variables would lead git to the real repository.
func developer(t *testing.T, dir string, env ...string) shell {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	return shell{t, dir, slices.Concat(inherited, []string{"GOPROXY=off"}, env)}
}

func (s shell) try(program string, args ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), program, args...)
	command.Dir, command.Env = s.dir, s.env
	output, err := command.CombinedOutput()
	return string(output), err
}

func (s shell) run(program string, args ...string) string {
	s.t.Helper()
	output, err := s.try(program, args...)
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return output
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// Package release_test installs azscale as a user would, outside the checkout, and tries it.
package release_test

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/release"
)

const (
	version = "7.8.9"
	prefix  = "terraform-provider-azscale_" + version + "_"
	archive = prefix + runtime.GOOS + "_" + runtime.GOARCH + ".zip"
)

func TestInstall(t *testing.T) {
	terraform, tofu := harness.Program(t, "terraform"), harness.Program(t, "tofu")
	// Both ways start from one clone, so that its packages are compiled once.
	clone := cloneWorkingTree(t)

	t.Run("from a git URL", func(t *testing.T) {
		bin := t.TempDir()
		developer(t, clone, "GOBIN="+bin).run("go", "install", "./cmd/azscale")
		tryOut(t, filepath.Join(bin, "azscale"), release.Version, tofu, clone)
	})

	t.Run("from an archive", func(t *testing.T) {
		dist, bin := t.TempDir(), t.TempDir()
		developer(t, clone).run("go", "run", "./tools/release", "-trial", "-version", "v"+version, "-dir", dist)
		harness.Contains(t, string(must(os.ReadFile(filepath.Join(dist, prefix+"manifest.json")))), `"protocol_versions": ["6.0"]`)
		harness.Equal(t, "checksums", string(must(os.ReadFile(filepath.Join(dist, prefix+"SHA256SUMS")))), checksums(dist, archive, prefix+"manifest.json"))

		zipped := must(zip.OpenReader(filepath.Join(dist, archive)))
		defer zipped.Close()
		check(os.CopyFS(bin, zipped))
		azscale := filepath.Join(bin, "azscale"+filepath.Ext(release.BinaryName("", runtime.GOOS)))
		check(os.Rename(filepath.Join(bin, release.BinaryName(version, runtime.GOOS)), azscale))
		user := tryOut(t, azscale, version, terraform, clone)

		// The archive also serves as it is, and matches the lock file that the installed copy has made.
		mirror := t.TempDir()
		check(os.CopyFS(filepath.Join(mirror, release.ProviderSource), os.DirFS(dist)))
		check(os.RemoveAll(filepath.Join(user.dir, ".terraform")))
		harness.Contains(t, user.run(terraform, "init", "-no-color", "-lockfile=readonly", "-plugin-dir", mirror), "Installed "+release.ProviderSource+" v"+version)
		user.run(terraform, "validate")
	})

	t.Run("a version that Terraform would not select", func(t *testing.T) {
		output, err := developer(t, clone).try("go", "run", "./tools/release", "-trial", "-version", "1.0.0-rc1", "-dir", t.TempDir())
		harness.Equal(t, "refused", err != nil, true)
		harness.Contains(t, output, "must be three numbers")
	})
}

// tryOut follows docs/install.md in an empty home, and runs the demo and an example.
func tryOut(t *testing.T, azscale, version, tool, clone string) shell {
	t.Helper()
	home := t.TempDir()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_") || strings.HasPrefix(entry, "XDG_") || strings.HasPrefix(entry, "ARM_")
	})
	user := shell{t, t.TempDir(), append(env, "HOME="+home, "USERPROFILE="+home, "APPDATA="+home, "CHECKPOINT_DISABLE=1", "AZSCALE_PROGRESS=off")}
	check(os.CopyFS(user.dir, os.DirFS(filepath.Join(clone, "examples", "web"))))

	harness.Equal(t, "--version", user.run(azscale, "--version"), "azscale version "+version+"\n")
	harness.Contains(t, user.run(azscale, "completion", "bash"), "__start_azscale")
	harness.Contains(t, user.run(azscale, "demo", "--speed", "1000"), "20 on 2.0.0", "BROKEN IMAGE")

	harness.Contains(t, user.run(azscale, "install"), fmt.Sprintf("version = %q", version))
	harness.Contains(t, user.run(tool, "init", "-no-color"), "Installed "+release.ProviderSource+" v"+version)
	harness.Contains(t, user.run(azscale, "sandbox", "run", "--speed", "1000", "--", tool, "apply", "-auto-approve", "-no-color"), "1 added", "10 of 10")
	return user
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

func checksums(dir string, names ...string) string {
	var lines strings.Builder
	for _, name := range names {
		fmt.Fprintf(&lines, "%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(dir, name)))), name)
	}
	return lines.String()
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

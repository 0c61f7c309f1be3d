// Package install makes this binary available to Terraform and OpenTofu as a provider. It knows
// the layout of a filesystem mirror, where each tool looks for one, their CLI configuration, and
// the places where they remember an earlier build.
package install

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/azscale/azscale/internal/release"
)

// Build is one compiled azscale.
type Build struct {
	// Executable is the path of the binary.
	Executable string
	// Checksum is what a dependency lock file records for it, such as "h1:…".
	Checksum string
}

// Running returns the build that this process runs.
func Running() (Build, error) {
	executable, err := os.Executable()
	if err != nil {
		return Build{}, fmt.Errorf("finding this binary: %w", err)
	}
	return ReadBuild(executable)
}

// ReadBuild returns the build at executable.
func ReadBuild(executable string) (Build, error) {
	checksum, err := dirhash.Hash1([]string{providerFileName()}, func(string) (io.ReadCloser, error) {
		return os.Open(executable)
	})
	return Build{Executable: executable, Checksum: checksum}, err
}

// PathIn returns where the provider's binary lies in a mirror of the unpacked layout, under its own address.
// Plugin caches and .terraform/providers have that layout too.
func PathIn(mirror string) string { return pathsIn(mirror)[0] }

// pathsIn is [PathIn] for each of the build's addresses.
func pathsIn(mirror string) (paths []string) {
	for _, address := range release.Addresses() {
		paths = append(paths, filepath.Join(mirror, filepath.FromSlash(address), release.Version, runtime.GOOS+"_"+runtime.GOARCH, providerFileName()))
	}
	return paths
}

func providerFileName() string { return release.BinaryName(release.Version, runtime.GOOS) }

// Differs reports whether mirror holds another build of the same version.
func (b Build) Differs(mirror string) bool {
	held, err := ReadBuild(PathIn(mirror))
	return err == nil && held.Checksum != b.Checksum
}

// Place copies the build into mirror under each of its addresses. Its own comes last, so that it vouches for the others.
func (b Build) Place(mirror string) error {
	for _, target := range slices.Backward(pathsIn(mirror)) {
		if err := b.copyTo(target); err != nil {
			return err
		}
	}
	return nil
}

// copyTo lets a reader see the old binary or the new one, never a part, and a provider that is running keeps running.
func (b Build) copyTo(target string) error {
	packageDir := filepath.Dir(target)
	// The tools link a package to the mirror it came from. That mirror is not ours to write to.
	if _, err := os.Readlink(packageDir); err == nil {
		if err := os.Remove(packageDir); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(packageDir, 0o755); err != nil {
		return err
	}
	source, err := os.Open(b.Executable)
	if err != nil {
		return err
	}
	defer source.Close()
	// The draft lies outside the package, where a leftover would change the checksum.
	return replaceFile(target, filepath.Dir(packageDir), source, 0o755)
}

// replaceFile writes content to a draft in draftDir and renames it to target.
func replaceFile(target, draftDir string, content io.Reader, mode os.FileMode) error {
	draft, err := os.CreateTemp(draftDir, ".azscale-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = io.Copy(draft, content)
	if err := errors.Join(err, draft.Chmod(mode), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), target)
}

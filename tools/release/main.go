// Command release builds the archives of a release, in the layout that Terraform's registry asks for.
// Run it from the repository's root:
//
//	go run ./tools/release -version 0.2.0
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/azscale/azscale/internal/release"
)

type platform struct{ os, arch string }

var platforms = []platform{
	{"darwin", "amd64"}, {"darwin", "arm64"},
	{"linux", "amd64"}, {"linux", "arm64"},
	{"windows", "amd64"}, {"windows", "arm64"},
}

// A pre-release is refused because Terraform selects one only by an exact constraint, which the
// examples and migrated configurations do not have.
var plainVersion = regexp.MustCompile(`^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)$`)

type options struct {
	version, dir string
	trial        bool
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.version, "version", release.Version, "the release's version, as `X.Y.Z`")
	flag.StringVar(&o.dir, "dir", "dist", "write into `DIR`")
	flag.BoolVar(&o.trial, "trial", false, "build for this machine only, from the ordinary build cache: quick, but not reproducible")
	flag.Parse()
	o.version = strings.TrimPrefix(o.version, "v")
	if flag.NArg() > 0 {
		log.Fatalf("release: unexpected argument %q; give a version with -version", flag.Arg(0))
	}
	if err := o.run(context.Background()); err != nil {
		log.Fatal("release: ", err)
	}
}

func (o options) run(ctx context.Context) error {
	if !plainVersion.MatchString(o.version) {
		return fmt.Errorf("the version must be three numbers, such as 1.2.0, not %q", o.version)
	}
	scratch, err := os.MkdirTemp("", "azscale-release-")
	if err := errors.Join(err, os.MkdirAll(o.dir, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	targets := platforms
	if o.trial {
		targets = []platform{{runtime.GOOS, runtime.GOARCH}}
	}
	out := &dist{dir: o.dir, prefix: release.ProviderFile + "_" + o.version + "_"}
	for _, target := range targets {
		binary := filepath.Join(scratch, release.BinaryName(o.version, target.os))
		if err := o.build(ctx, target, binary); err != nil {
			return fmt.Errorf("building for %s/%s: %w", target.os, target.arch, err)
		}
		if err := out.addArchive(target, binary); err != nil {
			return err
		}
	}
	return out.finish()
}

func (o options) build(ctx context.Context, target platform, binary string) error {
	const module = "github.com/azscale/azscale"
	args := []string{"build", "-o", binary, "-ldflags", "-s -w -X " + module + "/internal/release.Version=" + o.version}
	env := append(os.Environ(), "GOOS="+target.os, "GOARCH="+target.arch)
	if !o.trial {
		args, env = append(args, "-trimpath"), append(env, "CGO_ENABLED=0")
	}
	command := exec.CommandContext(ctx, "go", append(args, module+"/cmd/azscale")...)
	command.Env, command.Stderr = env, os.Stderr
	return command.Run()
}

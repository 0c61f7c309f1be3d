package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/azscale/azscale/internal/release"
)

// LockFileName is the name of a folder's dependency lock file.
const LockFileName = ".terraform.lock.hcl"

// Refresh puts this build in a plugin cache or .terraform/providers that holds another build, or
// a link to one that is gone, and reports whether it did. The tools go by the version alone and
// would keep running the old build.
func (b Build) Refresh(providers string) (changed bool, err error) {
	for _, target := range pathsIn(providers) {
		if _, err := os.Lstat(filepath.Dir(target)); err != nil {
			continue
		}
		if held, unread := ReadBuild(target); unread != nil || held.Checksum != b.Checksum {
			changed, err = true, errors.Join(err, b.copyTo(target))
		}
	}
	return changed, err
}

// AddChecksum adds this build to the checksums that the lock file at path accepts for this version
// of the provider, and reports whether it had to. Every other byte of the file stays as it is.
func (b Build) AddChecksum(path string) (bool, error) {
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	hashes := lockedHashes(source)
	if hashes == nil || slices.ContainsFunc(hashes.Exprs, func(hash hclsyntax.Expression) bool { return isString(hash, b.Checksum) }) {
		return false, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return false, err
	}
	lineEnd := "\n"
	if bytes.Contains(source, []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	updated := slices.Insert(source, hashes.OpenRange.End.Byte, []byte(lineEnd+`    "`+b.Checksum+`",`)...)
	return true, replaceFile(path, filepath.Dir(path), bytes.NewReader(updated), info.Mode().Perm())
}

// lockedHashes returns the list of checksums for this version of the provider, or nil. A damaged
// file has none: the tool that reads it next explains the damage better.
func lockedHashes(source []byte) *hclsyntax.TupleConsExpr {
	file, diagnostics := hclsyntax.ParseConfig(source, LockFileName, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil
	}
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type != "provider" || len(block.Labels) != 1 || !slices.Contains(release.Addresses(), block.Labels[0]) {
			continue
		}
		version, hashes := block.Body.Attributes["version"], block.Body.Attributes["hashes"]
		if version != nil && hashes != nil && isString(version.Expr, release.Version) {
			list, _ := hashes.Expr.(*hclsyntax.TupleConsExpr)
			return list
		}
	}
	return nil
}

func isString(expression hcl.Expression, want string) bool {
	value, _ := expression.Value(nil)
	return value.RawEquals(cty.StringVal(want))
}

package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// keepUnused is how long a cached build outlives its last use once another build has come.
const keepUnused = 24 * time.Hour

// Cache returns a mirror under root that holds exactly this build.
//
// An initialised folder links to the mirror, so it has to outlive the command that made it. Each
// build has its own, so that two builds can run side by side.
func (b Build) Cache(root string) (string, error) {
	digest := sha256.Sum256([]byte(b.Checksum))
	mirror := filepath.Join(root, fmt.Sprintf("%x", digest[:8]))
	if _, err := os.Stat(PathIn(mirror)); err != nil {
		pruneUnused(root)
		if err := b.Place(mirror); err != nil {
			return "", err
		}
	}
	now := time.Now()
	return mirror, os.Chtimes(mirror, now, now)
}

// pruneUnused frees disk space. Whatever it cannot remove does no harm.
func pruneUnused(root string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(filepath.Join(root, entry.Name()))
		}
	}
}

// Package sweep thins the longest tests, those that try every request, every argument or many seeds, unless CI=true.
package sweep

import (
	"hash/crc32"
	"os"
	"testing"
)

// Stride is the distance between the cases that are tried.
func Stride() uint64 {
	if os.Getenv("CI") == "true" {
		return 1
	}
	return 5
}

// Skips reports whether a test leaves out its nth case. Its name gives the first that it takes, so that
// sibling tests try different ones.
func Skips(t *testing.T, n int) bool {
	return (uint64(crc32.ChecksumIEEE([]byte(t.Name())))+uint64(n))%Stride() != 0
}

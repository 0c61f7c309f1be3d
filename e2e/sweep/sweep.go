// Package sweep thins the longest tests, those that try every request or every argument, unless CI=true.
package sweep

import (
	"hash/crc32"
	"os"
	"testing"
)

const stride = 5

// Skips reports whether a test leaves out its nth case. It takes every fifth, from a start that its name
// gives, so that sibling tests try different ones.
func Skips(t *testing.T, n int) bool {
	return os.Getenv("CI") != "true" && (int(crc32.ChecksumIEEE([]byte(t.Name()))%stride)+n)%stride != 0
}

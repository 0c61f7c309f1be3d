// Package sweep thins the longest tests, those that try every request, every argument or many seeds.
package sweep

import (
	"hash/crc32"
	"os"
	"strconv"
	"testing"
)

// Stride is the distance between the cases that are tried: AZSCALE_TEST_STRIDE, or five.
func Stride() uint64 {
	if stride, _ := strconv.ParseUint(os.Getenv("AZSCALE_TEST_STRIDE"), 10, 64); stride > 0 {
		return stride
	}
	return 5
}

// Skips reports whether a test leaves out its nth case. Its name gives the first that it takes, so that
// sibling tests try different ones.
func Skips(t *testing.T, n int) bool {
	return (uint64(crc32.ChecksumIEEE([]byte(t.Name())))+uint64(n))%Stride() != 0
}

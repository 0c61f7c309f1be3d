package aks

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/azscale/azscale/internal/sandbox/arm"
)

const (
	defaultVersion = "1.33"
	// newestPatch completes a version that names no patch.
	newestPatch = ".5"
)

var versionPattern = regexp.MustCompile(`^\d{1,3}\.\d{1,3}(\.\d{1,3})?$`)

// resolveVersion returns the full version for a wanted one. Naming the minor
// version that already runs keeps its patch.
func resolveVersion(wanted, running string) string {
	switch {
	case strings.Count(wanted, ".") > 1:
		return wanted
	case strings.HasPrefix(running, wanted+"."):
		return running
	default:
		return wanted + newestPatch
	}
}

func compareVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		x, _ := strconv.Atoi(a)
		y, _ := strconv.Atoi(b)
		return cmp.Compare(x, y)
	})
}

// nodeImage names the newest image for a pool's operating system. One is published every day.
func nodeImage(settings arm.Doc, now time.Time) string {
	family := "AKSUbuntu-2204gen2containerd"
	switch sku := settings.String("osSKU"); {
	case isWindows(settings):
		family = "AKSWindows-" + strings.TrimPrefix(sku, "Windows") + "-containerd"
	case !strings.HasPrefix(sku, "Ubuntu"):
		family = "AKSAzureLinux-V3gen2"
	}
	return family + "-" + now.Format("200601.02.0")
}

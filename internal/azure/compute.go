package azure

import (
	"errors"
	"net/http"
)

// The versions of every request to Microsoft.Compute and to Microsoft.ContainerService.
const (
	ComputeAPIVersion = "2024-11-01"
	AKSAPIVersion     = "2025-10-01"
)

// IsUnsupported reports whether Azure turned a read down because it does not offer it for that resource,
// as it does with many reads of a Flexible set's instances.
func IsUnsupported(err error) bool {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.stage != requesting {
		return false
	}
	switch e.Status {
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return true
	default:
		return IsRejection(err)
	}
}

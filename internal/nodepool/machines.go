package nodepool

import (
	"context"
	"errors"
	"net/http"

	"github.com/azscale/azscale/internal/azure"
	"github.com/azscale/azscale/internal/document"
	"github.com/azscale/azscale/internal/fields"
	"github.com/azscale/azscale/internal/rotation"
)

// findLingering counts the machines that a pool at rest has beyond its count, which may be only what was asked for.
// Where Azure does not list them, or lists deallocated ones too, the count is all that there is to go by.
func findLingering(ctx context.Context, client *azure.Client, cluster azure.ID, pool *rotation.Pool, doc document.Object) error {
	if pool.State != rotation.Ready || pool.Auto || pool.Stopped || doc.Is(fields.PoolScaleDownPath, "Deallocate") {
		return nil
	}
	machines, err := client.List(ctx, azure.Request{Path: ID{cluster, pool.Name}.path() + "/machines", APIVersion: azure.AKSAPIVersion, Doing: "listing the nodes"})
	if failure, ok := errors.AsType[*azure.Error](err); ok && isUnserved(failure.Status) {
		return nil
	}
	pool.Lingering = max(len(machines)-pool.Count, 0)
	return err
}

// isUnserved reports whether a status says that a route is not there, or not for this identity.
func isUnserved(status int) bool {
	switch status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return true
	default:
		return false
	}
}

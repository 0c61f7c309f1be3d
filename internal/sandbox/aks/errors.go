package aks

import (
	"net/http"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/fault"
)

// refusal is an error in AKS's own shape, which has no "error" wrapper.
func refusal(status int, code, format string, args ...any) *arm.Error {
	err := arm.Errorf(status, code, format, args...)
	err.Bare = true
	return err
}

func invalid(target, format string, args ...any) *arm.Error {
	return refusal(http.StatusBadRequest, "InvalidParameter", format, args...).At(target)
}

func notAllowed(format string, args ...any) *arm.Error {
	return refusal(http.StatusBadRequest, "OperationNotAllowed", format, args...)
}

func fixed(property string) *arm.Error {
	return refusal(http.StatusBadRequest, "PropertyChangeNotAllowed", "Changing property '%s' is not allowed.", property).At(property)
}

func inProgress(state, what, name string) *arm.Error {
	return refusal(http.StatusConflict, "OperationNotAllowed",
		"Operation is not allowed: Another operation (%s) is in progress on %s '%s', please wait for it to finish before starting a new operation.", state, what, name)
}

// checkIdle refuses a write while the cluster itself is busy.
func (c *cluster) checkIdle() error {
	switch {
	case c.operation != nil:
		return inProgress(c.state, "managed cluster", c.name)
	case len(c.cloud.Faults(fault.BusyCluster, c.name)) > 0:
		return inProgress(updating, "managed cluster", c.name)
	default:
		return nil
	}
}

// checkAllIdle refuses a write to the cluster while it or any of its pools is busy.
func (c *cluster) checkAllIdle() error {
	if err := c.checkIdle(); err != nil {
		return err
	}
	for _, pool := range c.pools {
		if pool.job != nil {
			return inProgress(pool.state, "agent pool", pool.name)
		}
	}
	return nil
}

// checkIdle refuses a write while the pool or its cluster is busy. Its siblings may be.
func (p *pool) checkIdle() error {
	if err := p.cluster.checkIdle(); err != nil {
		return err
	}
	if p.job != nil {
		return inProgress(p.state, "agent pool", p.name)
	}
	return nil
}

// checkWritable also refuses a pool whose deletion has failed.
func (p *pool) checkWritable() error {
	if err := p.checkIdle(); err != nil {
		return err
	}
	if p.doomed {
		return notAllowed("The deletion of agent pool '%s' has been started, so the only operation allowed on it is to delete it.", p.name)
	}
	return nil
}

package aks_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// FuzzWrites requires an answer that is not the sandbox's own error, and no panic in the work that follows.
func FuzzWrites(f *testing.F) {
	for _, seed := range []string{
		`{"properties":[]}`,
		body(`"count":2,"osSKU":"-","upgradeSettings":{"maxSurge":"1000"},"availabilityZones":["1","1"]`),
		body(`"count":0,"powerState":{"code":"Stopped"},"enableFIPS":true,"securityProfile":{"sshAccess":""}`),
		`{"location":"x","identity":{"userAssignedIdentities":{"a":1}},"properties":{"networkProfile":1,"agentPoolProfiles":[1,{"name":"system"}]}}`,
		`{"location":1,"properties":{"nodeResourceGroup":{},"kubernetesVersion":1.3}}`,
		`{"machineNames":[null]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a := start(t, nil)
		for _, request := range [][2]string{
			{http.MethodPut, work}, {http.MethodPut, cluster + "/agentPools/new"}, {http.MethodPost, work + "/deleteMachines"},
			{http.MethodPut, cluster}, {http.MethodPatch, cluster}, {http.MethodPut, sandboxtest.ClusterID("new")},
		} {
			if answer := a.Send(request[0], request[1], text); answer.Status >= http.StatusInternalServerError {
				t.Errorf("%s: %s", request, answer.Raw)
			}
			a.Skip(24 * time.Hour)
		}
		a.Must(http.MethodDelete, sandboxtest.Group, nil)
	})
}

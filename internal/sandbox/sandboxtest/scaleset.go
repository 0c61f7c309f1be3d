package sandboxtest

import (
	"net/http"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/record"
)

// SetID returns the resource ID of a scale set in Group.
func SetID(name string) string {
	return Group + "/providers/Microsoft.Compute/virtualMachineScaleSets/" + name
}

// SetBody returns the body of a PUT for a Linux scale set in Manual mode, on image
// version 1.0.0, with a health probe and instance IDs that count from 0.
func SetBody(capacity int) arm.Doc {
	const network = Group + "/providers/Microsoft.Network"
	return arm.Doc{
		"location": "westeurope",
		"sku":      arm.Doc{"name": "Standard_F2", "capacity": capacity},
		"properties": arm.Doc{
			"overprovision": false, "singlePlacementGroup": false,
			"upgradePolicy": arm.Doc{"mode": "Manual"},
			"virtualMachineProfile": arm.Doc{
				"osProfile":      arm.Doc{"computerNamePrefix": "vm", "adminUsername": "ops", "adminPassword": "Not-a-real-1"},
				"storageProfile": arm.Doc{"imageReference": arm.Doc{"publisher": "example", "offer": "linux", "sku": "server", "version": "1.0.0"}},
				"networkProfile": arm.Doc{
					"healthProbe": arm.Doc{"id": network + "/loadBalancers/lb/probes/http"},
					"networkInterfaceConfigurations": []any{arm.Doc{"name": "nic", "properties": arm.Doc{
						"primary": true,
						"ipConfigurations": []any{arm.Doc{"name": "ip", "properties": arm.Doc{
							"subnet":                          arm.Doc{"id": network + "/virtualNetworks/net/subnets/main"},
							"loadBalancerBackendAddressPools": []any{arm.Doc{"id": network + "/loadBalancers/lb/backendAddressPools/all"}},
						}}},
					}}},
				},
			},
		},
	}
}

// CreateSet creates a scale set in Group, waits for it and returns its ID.
func (c *Client) CreateSet(name string, body arm.Doc) string {
	c.t.Helper()
	c.Must(http.MethodPut, SetID(name), body)
	return SetID(name)
}

// ScaleSet returns the record of the scale set with a name or ID, which must be there.
func (c *Client) ScaleSet(name string) record.ScaleSet {
	c.t.Helper()
	set, ok := c.Record().ScaleSet(name)
	if !ok {
		c.t.Fatalf("the record has no scale set %q", name)
	}
	return set
}

package compute_test

import (
	"maps"
	"testing"

	"github.com/azscale/azscale/internal/sandbox/arm"
	"github.com/azscale/azscale/internal/sandbox/sandboxtest"
)

// publicFleet has two instances with public addresses, in the subnet 10.9.0.0/24.
func publicFleet(t *testing.T, with values) fleet {
	t.Helper()
	const network = sandboxtest.Group + "/providers/Microsoft.Network/virtualNetworks/net"
	f := empty(t)
	f.Must("PUT", network, `{"location":"westeurope","properties":{"subnets":[{"name":"main","properties":{"addressPrefix":"10.9.0.0/24"}}]}}`)
	config := values{"name": "ip", "properties.subnet.id": network + "/subnets/main", "properties.publicIPAddressConfiguration.name": "public"}
	nic := values{"name": "nic", "properties.ipConfigurations": list(config.onto(arm.Doc{}))}
	settings := values{profile + "networkProfile": arm.Doc{"networkInterfaceConfigurations": list(nic.onto(arm.Doc{}))}}
	maps.Copy(settings, with)
	f.CreateSet("web", settings.onto(sandboxtest.SetBody(2)))
	return f
}

// addresses follows a machine's links to its private and its public address.
func (f fleet) addresses(machine string) []any {
	nic := f.Get(f.Get(machine).Docs("properties.networkProfile.networkInterfaces")[0].String("id"))
	config := nic.Docs("properties.ipConfigurations")[0].Doc("properties")
	return []any{config["privateIPAddress"], f.Get(config.String("publicIPAddress.id")).Get("properties.ipAddress")}
}

func TestInstancesKeepTheirAddressesThroughAReimage(t *testing.T) {
	f := publicFleet(t, nil)
	for path, count := range map[string]int{
		"/networkInterfaces": 2, "/publicipaddresses": 2, "/virtualMachines/1/networkInterfaces": 1,
		"/virtualMachines/1/networkInterfaces/nic/ipconfigurations/ip/publicipaddresses": 1,
	} {
		f.addresses(web + "/virtualMachines/0")
		want(t, path, len(f.List(web+path)), count)
	}
	f.act("reimage", "1")
	want(t, "addresses", f.addresses(web+"/virtualMachines/1"), []string{"10.9.0.5", "198.18.0.5"})
	f.Refused(404, "NotFound", "GET", web+"/virtualMachines/1/networkInterfaces/other", nil)
}

func TestAFlexibleInstancesInterfacesAreResourcesOfTheirOwn(t *testing.T) {
	f := publicFleet(t, values{"properties.orchestrationMode": "Flexible"})
	name := f.record().Instances[0].ID
	f.Refused(404, "NotFound", "GET", web+"/virtualMachines/"+name+"/networkInterfaces", nil)
	want(t, "addresses", f.addresses(sandboxtest.Group+"/providers/Microsoft.Compute/virtualMachines/"+name), []string{"10.9.0.4", "198.18.0.4"})
}

# The same configuration serves both providers: the benchmark fills in PROVIDER and SOURCE.

terraform {
  required_providers {
    PROVIDER = { source = "SOURCE" }
  }
}

provider "PROVIDER" {
  features {}
}

variable "sets" { default = 1 }
variable "instances" { default = 4 }
variable "image" { default = "1.0.0" }

locals {
  network = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/test/providers/Microsoft.Network"
}

resource "PROVIDER_linux_virtual_machine_scale_set" "set" {
  count = var.sets

  name                   = format("PROVIDER%04d", count.index)
  resource_group_name    = "test"
  location               = "westeurope"
  sku                    = "Standard_F2"
  instances              = var.instances
  overprovision          = false
  single_placement_group = false
  health_probe_id        = "${local.network}/loadBalancers/lb/probes/http"

  admin_username                  = "ops"
  admin_password                  = "Not-a-real-1"
  disable_password_authentication = false

  source_image_reference {
    publisher = "example"
    offer     = "linux"
    sku       = "server"
    version   = var.image
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }

  network_interface {
    name    = "nic"
    primary = true

    ip_configuration {
      name                                   = "ip"
      primary                                = true
      subnet_id                              = "${local.network}/virtualNetworks/net/subnets/main"
      load_balancer_backend_address_pool_ids = ["${local.network}/loadBalancers/lb/backendAddressPools/all"]
    }
  }
}

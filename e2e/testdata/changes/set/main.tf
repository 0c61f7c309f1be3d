terraform {
  required_providers {
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm" }
  }
}

variable "name" {}
variable "settings" {}

resource "azurerm_linux_virtual_machine_scale_set" "s" {
  name                            = var.name
  resource_group_name             = "test"
  location                        = "westeurope"
  upgrade_mode                    = var.settings.mode
  sku                             = var.settings.sku
  instances                       = var.settings.instances
  overprovision                   = false
  admin_username                  = "ops"
  admin_password                  = "Not-a-real-1"
  disable_password_authentication = false
  custom_data                     = base64encode(var.settings.custom_data)
  user_data                       = base64encode(var.settings.user_data)
  tags                            = { note = var.settings.tag }
  source_image_reference {
    publisher = "example"
    offer     = "linux"
    sku       = "server"
    version   = var.settings.image
  }
  os_disk {
    caching              = "ReadWrite"
    storage_account_type = var.settings.disk
  }
  network_interface {
    name        = "nic"
    primary     = true
    dns_servers = [var.settings.dns]
    ip_configuration {
      name      = "ip"
      primary   = true
      subnet_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/test/providers/Microsoft.Network/virtualNetworks/n/subnets/s"
    }
  }
}

# Manual-mode scale sets. Change "image" to make the provider roll the instances.
variable "sets" { default = 1 }
variable "instances" { default = 4 }
variable "image" { default = "1.0.0" }
variable "mode" { default = "Manual" }

resource "azurerm_linux_virtual_machine_scale_set" "s" {
  count                           = var.sets
  name                            = "s${count.index}"
  upgrade_mode                    = var.mode
  resource_group_name             = azurerm_resource_group.g.name
  location                        = "westus2"
  sku                             = "Standard_F2"
  instances                       = var.instances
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
      name      = "ip"
      primary   = true
      subnet_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n/subnets/s"
    }
  }
}

resource "azurerm_resource_group" "g" {
  name     = "g"
  location = "westus2"
}

terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
  }
}

variable "group" { type = string }
variable "location" { type = string }
variable "size" { type = string }
variable "subnet_id" { type = string }
variable "ssh_key" { type = string }
variable "image_sku" { default = "server" }
variable "with_extension" { default = false }

resource "azscale_linux_virtual_machine_scale_set" "smoke" {
  name                = "smoke"
  resource_group_name = var.group
  location            = var.location
  sku                 = var.size
  instances           = 2
  overprovision       = false
  admin_username      = "ops"

  admin_ssh_key {
    username   = "ops"
    public_key = var.ssh_key
  }

  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = var.image_sku
    version   = "latest"
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Standard_LRS"
  }

  network_interface {
    name    = "main"
    primary = true

    ip_configuration {
      name      = "main"
      primary   = true
      subnet_id = var.subnet_id
    }
  }

  # The image's SSH server stands in for an application. It has no public address.
  extension {
    name                 = "health"
    publisher            = "Microsoft.ManagedServices"
    type                 = "ApplicationHealthLinux"
    type_handler_version = "1.0"
    settings             = jsonencode({ protocol = "tcp", port = 22 })
  }
}

resource "azscale_virtual_machine_scale_set_extension" "script" {
  count = var.with_extension ? 1 : 0

  name                         = "script"
  virtual_machine_scale_set_id = azscale_linux_virtual_machine_scale_set.smoke.id
  publisher                    = "Microsoft.Azure.Extensions"
  type                         = "CustomScript"
  type_handler_version         = "2.1"
  protected_settings           = jsonencode({ commandToExecute = "true" })
}

terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
  }
}

provider "azscale" {
  features {}
}

variable "plain" {
  type      = string
  sensitive = true
}

variable "write_only" {
  type      = string
  ephemeral = true
}

variable "generation" {
  type    = number
  default = 1
}

locals {
  subnet_id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sandbox/providers/Microsoft.Network/virtualNetworks/net/subnets/main"
}

resource "azscale_linux_virtual_machine_scale_set" "plain" {
  name                            = "plain"
  resource_group_name             = "sandbox"
  location                        = "westeurope"
  sku                             = "Standard_F2"
  instances                       = 2
  admin_username                  = "ops"
  disable_password_authentication = false

  admin_password = "${var.plain}-Password-${var.generation}"
  custom_data    = base64encode("${var.plain}-data-${var.generation}")

  source_image_reference {
    publisher = "example"
    offer     = "web"
    sku       = "server"
    version   = "1.0.0"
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
      subnet_id = local.subnet_id
    }
  }

  extension {
    name                 = "setup"
    publisher            = "Example"
    type                 = "Setup"
    type_handler_version = "1.0"
    protected_settings   = jsonencode({ key = "${var.plain}-key-${var.generation}" })
  }
}

resource "azscale_linux_virtual_machine_scale_set" "guarded" {
  name                            = "guarded"
  resource_group_name             = "sandbox"
  location                        = "westeurope"
  sku                             = "Standard_F2"
  instances                       = 2
  admin_username                  = "ops"
  disable_password_authentication = false

  admin_password_wo         = "${var.write_only}-Password-${var.generation}"
  admin_password_wo_version = var.generation
  custom_data_wo            = base64encode("${var.write_only}-data-${var.generation}")
  custom_data_wo_version    = var.generation

  source_image_reference {
    publisher = "example"
    offer     = "web"
    sku       = "server"
    version   = "1.0.0"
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
      subnet_id = local.subnet_id
    }
  }

  extension {
    name                          = "setup"
    publisher                     = "Example"
    type                          = "Setup"
    type_handler_version          = "1.0"
    protected_settings_wo         = jsonencode({ key = "${var.write_only}-key-${var.generation}" })
    protected_settings_wo_version = var.generation
  }
}

resource "azscale_virtual_machine_scale_set_extension" "agent" {
  virtual_machine_scale_set_id  = azscale_linux_virtual_machine_scale_set.plain.id
  name                          = "agent"
  publisher                     = "Example"
  type                          = "Agent"
  type_handler_version          = "1.0"
  protected_settings_wo         = jsonencode({ key = "${var.write_only}-agent" })
  protected_settings_wo_version = 1
}

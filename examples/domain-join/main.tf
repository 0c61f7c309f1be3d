# A Windows set that may join a domain, while a policy adds extensions of its own. No lifecycle block is needed.

terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
  }
}

provider "azscale" {
  features {}
}

resource "azscale_windows_virtual_machine_scale_set" "office" {
  name                = "office"
  resource_group_name = "sandbox"
  location            = "westeurope"
  sku                 = "Standard_D2s_v5"
  instances           = 3
  admin_username      = "ops"

  admin_password_wo         = var.admin_password
  admin_password_wo_version = var.admin_password_version

  source_image_reference {
    publisher = "MicrosoftWindowsServer"
    offer     = "WindowsServer"
    sku       = "2022-datacenter"
    version   = "latest"
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "Premium_LRS"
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

  dynamic "extension" {
    for_each = var.ou_path == null ? [] : [var.ou_path]

    content {
      name                 = "domain-join"
      publisher            = "Microsoft.Compute"
      type                 = "JsonADDomainExtension"
      type_handler_version = "1.3"

      settings = jsonencode({
        Name    = "example.com"
        OUPath  = extension.value
        User    = "joiner@example.com"
        Restart = "true"
        Options = "3"
      })
      protected_settings = jsonencode({ Password = var.join_password })
    }
  }
}

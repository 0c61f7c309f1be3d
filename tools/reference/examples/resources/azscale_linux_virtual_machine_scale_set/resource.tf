resource "azscale_linux_virtual_machine_scale_set" "web" {
  name                = "web"
  resource_group_name = var.resource_group_name
  location            = "westeurope"
  sku                 = "Standard_D2s_v5"
  instances           = 4
  admin_username      = "ops"

  admin_ssh_key {
    username   = "ops"
    public_key = var.ssh_public_key
  }

  source_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = var.image_version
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

  # Rollouts wait for this to report each instance healthy.
  extension {
    name                 = "health"
    publisher            = "Microsoft.ManagedServices"
    type                 = "ApplicationHealthLinux"
    type_handler_version = "1.0"
    settings             = jsonencode({ protocol = "http", port = 80, requestPath = "/health" })
  }

  rollout {
    max_unavailable = "25%"
  }
}

# A Linux scale set whose changes reach its instances a few at a time, gated by their health.

terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
  }
}

provider "azscale" {
  features {}
}

resource "azscale_linux_virtual_machine_scale_set" "web" {
  name                = "web"
  resource_group_name = "sandbox"
  location            = "westeurope"
  sku                 = "Standard_D2s_v5"
  instances           = var.instances
  admin_username      = "ops"
  custom_data         = base64encode("#cloud-config\nruncmd: [echo ${var.greeting}]\n")
  tags                = { team = var.team }

  admin_ssh_key {
    username   = "ops"
    public_key = var.ssh_key
  }

  source_image_reference {
    publisher = "example"
    offer     = "web"
    sku       = "server"
    version   = var.image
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

  # The health source. A load balancer probe in health_probe_id does as well.
  extension {
    name                 = "health"
    publisher            = "Microsoft.ManagedServices"
    type                 = "ApplicationHealthLinux"
    type_handler_version = "1.0"
    settings             = jsonencode({ protocol = "http", port = 80, requestPath = var.health_path })
  }

  # Optional: these are the defaults.
  rollout {
    max_unavailable = "20%"
    canary          = 1
    on_failure      = "rollback"
  }
}

# A classic scale set with managed disks behind a load balancer. Azure upgrades it in Rolling mode.

terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm", version = ">= 4.9" }
  }
}

provider "azurerm" {
  features {}
}

resource "azscale_virtual_machine_scale_set" "web" {
  name                 = "web"
  resource_group_name  = azurerm_resource_group.this.name
  location             = azurerm_resource_group.this.location
  upgrade_policy_mode  = "Rolling"
  automatic_os_upgrade = true
  health_probe_id      = azurerm_lb_probe.health.id
  tags                 = { environment = "staging" }

  rolling_upgrade_policy {
    max_batch_instance_percent              = 20
    max_unhealthy_instance_percent          = 20
    max_unhealthy_upgraded_instance_percent = 5
    pause_time_between_batches              = "PT0S"
  }

  sku {
    name     = var.size
    tier     = "Standard"
    capacity = 2
  }

  storage_profile_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server-gen1"
    version   = "latest"
  }

  os_profile {
    computer_name_prefix = "web"
    admin_username       = "ops"
  }

  os_profile_linux_config {
    disable_password_authentication = true

    ssh_keys {
      path     = "/home/ops/.ssh/authorized_keys"
      key_data = var.ssh_key
    }
  }

  storage_profile_os_disk {
    name              = ""
    create_option     = "FromImage"
    caching           = "ReadWrite"
    managed_disk_type = "Standard_LRS"
  }

  storage_profile_data_disk {
    lun           = 0
    create_option = "Empty"
    caching       = "ReadWrite"
    disk_size_gb  = 10
  }

  network_profile {
    name    = "main"
    primary = true

    ip_configuration {
      name                                   = "main"
      primary                                = true
      subnet_id                              = azurerm_subnet.instances.id
      load_balancer_backend_address_pool_ids = [azurerm_lb_backend_address_pool.web.id]
      load_balancer_inbound_nat_rules_ids    = [azurerm_lb_nat_pool.ssh.id]
    }
  }

  depends_on = [azurerm_lb_rule.web]
}

resource "azscale_virtual_machine_scale_set" "batch" {
  name                = "batch"
  resource_group_name = var.resource_group_name
  location            = "westeurope"
  upgrade_policy_mode = "Manual"

  sku {
    name     = "Standard_D2s_v5"
    capacity = 2
  }

  storage_profile_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = var.image_version
  }

  storage_profile_os_disk {
    create_option     = "FromImage"
    managed_disk_type = "Premium_LRS"
  }

  os_profile {
    computer_name_prefix = "batch"
    admin_username       = "ops"
  }

  os_profile_linux_config {
    disable_password_authentication = true

    ssh_keys {
      path     = "/home/ops/.ssh/authorized_keys"
      key_data = var.ssh_public_key
    }
  }

  network_profile {
    name    = "main"
    primary = true

    ip_configuration {
      name      = "main"
      primary   = true
      subnet_id = var.subnet_id
    }
  }
}

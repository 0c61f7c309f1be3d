# Classic sets that lean on the classic defaults.
variable "script" { default = "#!/bin/sh\necho ready" }

locals {
  subnet = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/test/providers/Microsoft.Network/virtualNetworks/n/subnets/s"
}

resource "azurerm_virtual_machine_scale_set" "linux" {
  name                 = "linux"
  resource_group_name  = "test"
  location             = "westeurope"
  upgrade_policy_mode  = "Manual"
  automatic_os_upgrade = false
  sku {
    name     = "Standard_F2"
    tier     = "Standard"
    capacity = 2
  }
  storage_profile_image_reference {
    publisher = "Canonical"
    offer     = "ubuntu-24_04-lts"
    sku       = "server"
    version   = "1.0.0"
  }
  storage_profile_os_disk {
    name              = ""
    create_option     = "FromImage"
    managed_disk_type = "Standard_LRS"
  }
  storage_profile_data_disk {
    lun           = 0
    create_option = "Empty"
    disk_size_gb  = 10
  }
  os_profile {
    computer_name_prefix = "web"
    admin_username       = "ops"
    admin_password       = "Not-a-real-1"
    custom_data          = var.script
  }
  os_profile_linux_config {
    ssh_keys {
      path     = "/home/ops/.ssh/authorized_keys"
      key_data = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
    }
  }
  boot_diagnostics {
    storage_uri = "https://diag.blob.example.test/"
  }
  network_profile {
    name          = "nic"
    primary       = true
    ip_forwarding = true
    dns_settings {
      dns_servers = ["10.0.0.4"]
    }
    ip_configuration {
      name      = "ip"
      primary   = true
      subnet_id = local.subnet
      public_ip_address_configuration {
        name              = "public"
        idle_timeout      = 5
        domain_name_label = "web"
      }
    }
  }
  extension {
    name                 = "script"
    publisher            = "Microsoft.Azure.Extensions"
    type                 = "CustomScript"
    type_handler_version = "2.0"
    settings             = jsonencode({ commandToExecute = "true" })
    protected_settings   = jsonencode({ key = "Not-a-real-2" })
  }
  lifecycle {
    ignore_changes = [sku[0].capacity]
  }
}

resource "azurerm_virtual_machine_scale_set" "windows" {
  count               = 1
  name                = "windows"
  resource_group_name = "test"
  location            = "westeurope"
  upgrade_policy_mode = "Manual"
  sku {
    name     = "Standard_F2"
    capacity = 1
  }
  storage_profile_image_reference {
    publisher = "MicrosoftWindowsServer"
    offer     = "WindowsServer"
    sku       = "2022-datacenter"
    version   = "1.0.0"
  }
  storage_profile_os_disk {
    caching           = "ReadWrite"
    create_option     = "FromImage"
    managed_disk_type = "Premium_LRS"
  }
  os_profile {
    computer_name_prefix = "win"
    admin_username       = "ops"
    admin_password       = "Not-a-real-1"
  }
  os_profile_windows_config {
    provision_vm_agent = true
    winrm {
      protocol = "Http"
    }
  }
  network_profile {
    name    = "nic"
    primary = true
    ip_configuration {
      name      = "ip"
      primary   = true
      subnet_id = local.subnet
    }
  }
}

output "size" {
  value = azurerm_virtual_machine_scale_set.windows[0].sku[0].name
}

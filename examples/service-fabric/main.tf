# A Service Fabric node type whose diagnostics name the set that they run on, in both ways that avoid a cycle.

variable "inline_diagnostics" {
  description = "true puts diagnostics in the set, with its ID from a function; false makes them a resource of their own."
  type        = bool
  default     = true
}

variable "ssh_key" {
  description = "The administrator's public key. Nobody has the private half of the default."
  type        = string
  default     = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICN0SPSzAYxBFz75f7onlVEm6CHvg0I3LHZsR0daV7ak example"
}

locals {
  set_name = "main"

  # The ID that the set will have. Nothing here refers to the set, so the set may refer to this.
  set_id = provider::azscale::scale_set_id(data.azurerm_client_config.current.subscription_id, azurerm_resource_group.fabric.name, local.set_name)

  diagnostics_secrets = jsonencode({
    storageAccountName = azurerm_storage_account.logs.name
    storageAccountKey  = azurerm_storage_account.logs.primary_access_key
  })
}

resource "azscale_virtual_machine_scale_set" "main" {
  name                = local.set_name
  resource_group_name = azurerm_resource_group.fabric.name
  location            = azurerm_resource_group.fabric.location
  upgrade_policy_mode = "Automatic"
  overprovision       = false

  sku {
    name     = "Standard_D2s_v5"
    tier     = "Standard"
    capacity = 3
  }

  storage_profile_image_reference {
    publisher = "Canonical"
    offer     = "0001-com-ubuntu-server-jammy"
    sku       = "22_04-lts"
    version   = "latest"
  }

  storage_profile_os_disk {
    caching           = "ReadWrite"
    create_option     = "FromImage"
    managed_disk_type = "Standard_LRS"
  }

  os_profile {
    computer_name_prefix = local.set_name
    admin_username       = "ops"
  }

  os_profile_linux_config {
    disable_password_authentication = true

    ssh_keys {
      path     = "/home/ops/.ssh/authorized_keys"
      key_data = var.ssh_key
    }
  }

  network_profile {
    name    = "main"
    primary = true

    ip_configuration {
      name      = "main"
      primary   = true
      subnet_id = azurerm_subnet.nodes.id
    }
  }

  extension {
    name                 = "node"
    publisher            = "Microsoft.Azure.ServiceFabric"
    type                 = "ServiceFabricLinuxNode"
    type_handler_version = "1.1"

    settings = jsonencode({
      clusterEndpoint    = azurerm_service_fabric_cluster.fabric.cluster_endpoint
      nodeTypeRef        = "main"
      durabilityLevel    = "Bronze"
      enableParallelJobs = true
      nicPrefixOverride  = azurerm_subnet.nodes.address_prefixes[0]
    })
    protected_settings = jsonencode({
      StorageAccountKey1 = azurerm_storage_account.logs.primary_access_key
      StorageAccountKey2 = azurerm_storage_account.logs.secondary_access_key
    })
  }

  # The first cure: instances have diagnostics from their first boot.
  dynamic "extension" {
    for_each = var.inline_diagnostics ? ["diagnostics"] : []

    content {
      name                 = extension.value
      publisher            = "Microsoft.OSTCExtensions"
      type                 = "LinuxDiagnostic"
      type_handler_version = "2.3"

      settings = jsonencode({
        storageAccount = azurerm_storage_account.logs.name
        xmlCfg         = base64encode(templatefile("${path.module}/wadcfg.xml.tftpl", { scale_set_id = local.set_id }))
      })
      protected_settings = local.diagnostics_secrets
    }
  }
}

# The second cure: the extension comes after the set, so it can use the set's own id.
resource "azscale_virtual_machine_scale_set_extension" "diagnostics" {
  count = var.inline_diagnostics ? 0 : 1

  virtual_machine_scale_set_id = azscale_virtual_machine_scale_set.main.id
  name                         = "diagnostics"
  publisher                    = "Microsoft.OSTCExtensions"
  type                         = "LinuxDiagnostic"
  type_handler_version         = "2.3"

  settings = jsonencode({
    storageAccount = azurerm_storage_account.logs.name
    xmlCfg         = base64encode(templatefile("${path.module}/wadcfg.xml.tftpl", { scale_set_id = azscale_virtual_machine_scale_set.main.id }))
  })
  protected_settings = local.diagnostics_secrets
}

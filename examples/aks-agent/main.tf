# The Azure Monitor agent on every node of a cluster, in the same apply that creates the cluster.

terraform {
  required_providers {
    azscale = { source = "terraform.local/azscale/azscale" }
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm" }
  }
}

provider "azscale" {
  features {}
}

provider "azurerm" {
  features {}
}

variable "pools" {
  description = "The names of the user pools."
  type        = set(string)
  default     = ["work"]
}

resource "azurerm_resource_group" "shop" {
  name     = "shop"
  location = "westeurope"
}

resource "azurerm_kubernetes_cluster" "shop" {
  name                = "shop"
  resource_group_name = azurerm_resource_group.shop.name
  location            = azurerm_resource_group.shop.location
  dns_prefix          = "shop"

  identity {
    type = "SystemAssigned"
  }

  default_node_pool {
    name       = "system"
    vm_size    = "Standard_D2s_v5"
    node_count = 2

    upgrade_settings {
      max_surge = "10%"
    }
  }
}

resource "azscale_kubernetes_cluster_node_pool" "user" {
  for_each = var.pools

  name                  = each.key
  kubernetes_cluster_id = azurerm_kubernetes_cluster.shop.id
  vm_size               = "Standard_D2s_v5"
  node_count            = 2
}

resource "azscale_fleet_extension" "monitor" {
  kubernetes_cluster_id = azurerm_kubernetes_cluster.shop.id

  name                 = "AzureMonitorLinuxAgent"
  publisher            = "Microsoft.Azure.Monitor"
  type                 = "AzureMonitorLinuxAgent"
  type_handler_version = "1.25"

  # Waits for the pools, and reaches a new one in the apply that adds it.
  triggers = { for name, pool in azscale_kubernetes_cluster_node_pool.user : name => pool.id }
}

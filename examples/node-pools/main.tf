# Four node pools from one for_each. A disk change rotates them one at a time, and any of them can
# leave the autoscaler without touching the others.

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

resource "azurerm_resource_group" "shop" {
  name     = "shop"
  location = "westeurope"
}

# The cluster, and the pool that is built into it, stay with azurerm.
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

resource "azscale_kubernetes_cluster_node_pool" "worker" {
  for_each = { bluez1 = "1", bluez2 = "2", greenz1 = "1", greenz2 = "2" }

  name                  = each.key
  kubernetes_cluster_id = azurerm_kubernetes_cluster.shop.id
  zones                 = [each.value]
  vm_size               = "Standard_D2s_v5"
  os_disk_size_gb       = var.disk_gb

  auto_scaling_enabled = !contains(keys(var.fixed_counts), each.key)
  min_count            = contains(keys(var.fixed_counts), each.key) ? null : 1
  max_count            = contains(keys(var.fixed_counts), each.key) ? null : 15
  node_count           = lookup(var.fixed_counts, each.key, null)
}

# One pool changes to a fixed size. The type of the shared trigger changes with it, so all four are replaced.
variable "manual" { default = false }

locals {
  auto = { auto = true, min = 1, max = 15, node_count = null }
  pools = {
    bluez1  = { auto = !var.manual, min = var.manual ? null : 1, max = var.manual ? null : 15, node_count = [null, 2][var.manual ? 1 : 0] }
    bluez2  = local.auto
    greenz1 = local.auto
    greenz2 = local.auto
  }
}

resource "azurerm_kubernetes_cluster" "k" {
  name                = "k"
  resource_group_name = azurerm_resource_group.g.name
  location            = "westus2"
  dns_prefix          = "k"
  identity { type = "SystemAssigned" }
  default_node_pool {
    name       = "sys"
    vm_size    = "Standard_D2s_v5"
    node_count = 2
  }
}

resource "terraform_data" "trigger" {
  for_each = tomap({ for name, p in local.pools : name => p.node_count })
  input    = each.value
}

resource "azurerm_kubernetes_cluster_node_pool" "pool" {
  for_each              = local.pools
  name                  = each.key
  kubernetes_cluster_id = azurerm_kubernetes_cluster.k.id
  vm_size               = "Standard_D2s_v5"
  auto_scaling_enabled  = each.value.auto
  min_count             = each.value.min
  max_count             = each.value.max
  node_count            = each.value.node_count
  lifecycle { replace_triggered_by = [terraform_data.trigger[each.key]] }
}

resource "azurerm_resource_group" "g" {
  name     = "g"
  location = "westus2"
}

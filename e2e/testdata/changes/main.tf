# One set for each kind of change. "after" makes them all.
variable "after" { default = false }

locals {
  base = {
    mode = "Manual", sku = "Standard_F2", instances = 2, image = "1.0.0",
    custom_data = "one", user_data = "one", dns = "10.0.0.4", tag = "one", disk = "Standard_LRS"
  }
  changes = {
    tag             = { tag = "two" }
    size            = { sku = "Standard_F4" }
    user-data       = { user_data = "two" }
    custom-data     = { custom_data = "two" }
    network         = { dns = "10.0.0.5" }
    shrink          = { instances = 1, image = "1.0.1" }
    grow            = { instances = 3, image = "1.0.1" }
    disk-type       = { disk = "Premium_LRS" }
    automatic-image = { image = "1.0.1" }
    automatic-size  = { sku = "Standard_F4" }
    automatic-data  = { custom_data = "two" }
  }
  sets = {
    for name, change in local.changes :
    name => merge(local.base, startswith(name, "automatic") ? { mode = "Automatic" } : {}, var.after ? change : {})
  }
}

provider "azurerm" {
  alias = "gentle"
  features {
    virtual_machine_scale_set {
      reimage_on_manual_upgrade = false
    }
  }
}

provider "azurerm" {
  alias = "idle"
  features {
    virtual_machine_scale_set {
      roll_instances_when_required = false
    }
  }
}

module "usual" {
  source   = "./set"
  for_each = local.sets
  name     = each.key
  settings = each.value
}

module "gentle" {
  source    = "./set"
  for_each  = toset(["size", "user-data", "custom-data"])
  providers = { azurerm = azurerm.gentle }
  name      = "gentle-${each.key}"
  settings  = local.sets[each.key]
}

module "idle" {
  source    = "./set"
  providers = { azurerm = azurerm.idle }
  name      = "idle"
  settings  = local.sets.size
}

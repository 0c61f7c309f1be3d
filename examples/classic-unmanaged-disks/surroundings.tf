# What the scale set needs, from stock azurerm.

resource "azurerm_resource_group" "this" {
  name     = "classic-unmanaged"
  location = "West US"
}

resource "azurerm_virtual_network" "this" {
  name                = "classic-unmanaged"
  resource_group_name = azurerm_resource_group.this.name
  location            = azurerm_resource_group.this.location
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "instances" {
  name                 = "instances"
  resource_group_name  = azurerm_resource_group.this.name
  virtual_network_name = azurerm_virtual_network.this.name
  address_prefixes     = ["10.0.2.0/24"]
}

resource "azurerm_storage_account" "disks" {
  name                     = "classicdisks"
  resource_group_name      = azurerm_resource_group.this.name
  location                 = "westus"
  account_tier             = "Standard"
  account_replication_type = "LRS"
  tags                     = { environment = "staging" }
}

resource "azurerm_storage_container" "vhds" {
  name                  = "vhds"
  storage_account_id    = azurerm_storage_account.disks.id
  container_access_type = "private"
}

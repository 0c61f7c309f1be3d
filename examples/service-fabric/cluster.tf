# What the node type needs beside it, from stock azurerm.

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

data "azurerm_client_config" "current" {}

resource "azurerm_resource_group" "fabric" {
  name     = "fabric"
  location = "westeurope"
}

resource "azurerm_virtual_network" "fabric" {
  name                = "fabric"
  resource_group_name = azurerm_resource_group.fabric.name
  location            = azurerm_resource_group.fabric.location
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "nodes" {
  name                 = "nodes"
  resource_group_name  = azurerm_resource_group.fabric.name
  virtual_network_name = azurerm_virtual_network.fabric.name
  address_prefixes     = ["10.0.1.0/24"]
}

resource "azurerm_storage_account" "logs" {
  name                     = "fabriclogs"
  resource_group_name      = azurerm_resource_group.fabric.name
  location                 = azurerm_resource_group.fabric.location
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_service_fabric_cluster" "fabric" {
  name                = "fabric"
  resource_group_name = azurerm_resource_group.fabric.name
  location            = azurerm_resource_group.fabric.location
  reliability_level   = "Bronze"
  upgrade_mode        = "Automatic"
  vm_image            = "Linux"
  management_endpoint = "http://fabric.example.com:19080"

  node_type {
    name                 = "main"
    instance_count       = 3
    is_primary           = true
    client_endpoint_port = 19000
    http_endpoint_port   = 19080
  }
}

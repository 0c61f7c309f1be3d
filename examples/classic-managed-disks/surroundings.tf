# What the scale set needs, from stock azurerm.

resource "azurerm_resource_group" "this" {
  name     = "classic-managed"
  location = "West US 2"
}

resource "azurerm_virtual_network" "this" {
  name                = "classic-managed"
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

resource "azurerm_public_ip" "front" {
  name                = "front"
  resource_group_name = azurerm_resource_group.this.name
  location            = azurerm_resource_group.this.location
  allocation_method   = "Static"
  domain_name_label   = azurerm_resource_group.this.name
  tags                = { environment = "staging" }
}

resource "azurerm_lb" "front" {
  name                = "front"
  resource_group_name = azurerm_resource_group.this.name
  location            = azurerm_resource_group.this.location

  frontend_ip_configuration {
    name                 = "public"
    public_ip_address_id = azurerm_public_ip.front.id
  }
}

resource "azurerm_lb_backend_address_pool" "web" {
  name            = "web"
  loadbalancer_id = azurerm_lb.front.id
}

resource "azurerm_lb_nat_pool" "ssh" {
  name                           = "ssh"
  resource_group_name            = azurerm_resource_group.this.name
  loadbalancer_id                = azurerm_lb.front.id
  frontend_ip_configuration_name = "public"
  protocol                       = "Tcp"
  frontend_port_start            = 50000
  frontend_port_end              = 50119
  backend_port                   = 22
}

resource "azurerm_lb_probe" "health" {
  name            = "health"
  loadbalancer_id = azurerm_lb.front.id
  protocol        = "Http"
  request_path    = "/health"
  port            = 8080
}

# Azure takes a probe as a set's health source only if a rule uses it.
resource "azurerm_lb_rule" "web" {
  name                           = "web"
  loadbalancer_id                = azurerm_lb.front.id
  frontend_ip_configuration_name = "public"
  backend_address_pool_ids       = [azurerm_lb_backend_address_pool.web.id]
  probe_id                       = azurerm_lb_probe.health.id
  protocol                       = "Tcp"
  frontend_port                  = 80
  backend_port                   = 8080
}

data "azscale_virtual_machine_scale_set" "web" {
  name                = azscale_linux_virtual_machine_scale_set.web.name
  resource_group_name = var.resource_group_name
}

output "healthy_addresses" {
  value = [for i in data.azscale_virtual_machine_scale_set.web.instances : i.private_ip_address if i.health == "healthy"]
}

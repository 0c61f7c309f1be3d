data "azscale_orchestrated_virtual_machine_scale_set" "api" {
  name                = azscale_orchestrated_virtual_machine_scale_set.api.name
  resource_group_name = var.resource_group_name
}

output "stale_instances" {
  value = data.azscale_orchestrated_virtual_machine_scale_set.api.stale_instances
}

# Refers to no resource, so the settings of that set's own extensions can use it.
output "web_id" {
  value = provider::azscale::scale_set_id(var.subscription_id, var.resource_group_name, "web")
}

output "scale_set_name" {
  value = provider::azscale::parse_scale_set_id(var.scale_set_id).name
}

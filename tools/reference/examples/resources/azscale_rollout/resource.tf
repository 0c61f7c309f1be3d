# For a scale set that something else manages.
resource "azscale_rollout" "legacy" {
  virtual_machine_scale_set_id = var.scale_set_id
  triggers                     = { image = var.image_version }

  rollout {
    max_unavailable = "2"
  }
}

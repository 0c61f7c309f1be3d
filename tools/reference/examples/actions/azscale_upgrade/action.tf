action "azscale_upgrade" "web" {
  config {
    virtual_machine_scale_set_id = var.scale_set_id

    rollout {
      max_unavailable = "2"
    }
  }
}

resource "azscale_fleet_extension" "monitor" {
  kubernetes_cluster_id = var.kubernetes_cluster_id

  name                 = "monitor"
  publisher            = "Microsoft.Azure.Monitor"
  type                 = "AzureMonitorLinuxAgent"
  type_handler_version = "1.0"

  # The sets are found at apply, so let this configuration's pools come first.
  depends_on = [azscale_kubernetes_cluster_node_pool.workers]
}

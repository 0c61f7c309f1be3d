resource "azscale_kubernetes_cluster_node_pool" "workers" {
  name                  = "workers"
  kubernetes_cluster_id = var.kubernetes_cluster_id
  vm_size               = var.node_size

  auto_scaling_enabled = true
  min_count            = 2
  max_count            = 10
}

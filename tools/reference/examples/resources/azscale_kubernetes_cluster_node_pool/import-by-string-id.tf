import {
  to = azscale_kubernetes_cluster_node_pool.workers
  id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.ContainerService/managedClusters/shop/agentPools/workers"
}

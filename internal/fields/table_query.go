package fields

// What the list blocks of `terraform query` select by.
var (
	ScaleSetFilter = Resource{
		Description: "Lists the scale sets that this resource type can manage, except those of AKS node pools.",
		Table:       Table{groupFilterRow},
	}

	NodePoolFilter = Resource{
		Description: "Lists AKS node pools. A pool that is being rotated is listed once, under its own name.",
		Table: Table{groupFilterRow, {
			Name: "kubernetes_cluster_id", Local: true, Format: resourceID("Microsoft.ContainerService/managedClusters"),
			Description: "Only this cluster's pools.",
		}},
	}

	groupFilterRow = Field{
		Name: "resource_group_name", Local: true, Format: groupRow.Format,
		Description: "Only those in this resource group. Defaults to the provider's whole subscription.",
	}
)

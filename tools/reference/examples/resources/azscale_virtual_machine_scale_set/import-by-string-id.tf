import {
  to = azscale_virtual_machine_scale_set.batch
  id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.Compute/virtualMachineScaleSets/batch"
}

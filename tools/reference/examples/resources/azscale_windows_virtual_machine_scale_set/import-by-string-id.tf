import {
  to = azscale_windows_virtual_machine_scale_set.app
  id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.Compute/virtualMachineScaleSets/app"
}

import {
  to = azscale_virtual_machine_scale_set_extension.register
  id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/shop/providers/Microsoft.Compute/virtualMachineScaleSets/web/extensions/register"
}

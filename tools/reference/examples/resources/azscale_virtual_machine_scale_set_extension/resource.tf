resource "azscale_virtual_machine_scale_set_extension" "register" {
  name                         = "register"
  virtual_machine_scale_set_id = azscale_linux_virtual_machine_scale_set.web.id
  publisher                    = "Microsoft.Azure.Extensions"
  type                         = "CustomScript"
  type_handler_version         = "2.1"
  protected_settings           = jsonencode({ commandToExecute = "/opt/agent/register ${var.agent_token}" })
}

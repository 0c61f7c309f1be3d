variable "ou_path" {
  description = "The organisational unit to join, or null to join no domain."
  type        = string
  default     = "OU=Office,DC=example,DC=com"
}

variable "join_password" {
  description = "The password of the account that joins the domain. The default is for the sandbox only."
  type        = string
  sensitive   = true
  default     = "Sandbox-join-1"
}

variable "admin_password" {
  description = "The administrator's password, which is kept out of plans and state. The default is for the sandbox only."
  type        = string
  ephemeral   = true
  default     = "Sandbox-admin-1"
}

variable "admin_password_version" {
  description = "Raise this to send a new admin_password."
  type        = number
  default     = 1
}

variable "subnet_id" {
  description = "The subnet to join. The sandbox accepts one that it has never seen."
  type        = string
  default     = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/sandbox/providers/Microsoft.Network/virtualNetworks/example/subnets/office"
}

variable "ssh_key" {
  description = "The administrator's public key. Nobody holds the private half of the default."
  type        = string
  default     = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJwtWC3cSVqn5WLa4FzKM9ggzyE/ecE2ZA4wwACvNTDc"
}

variable "size" {
  description = "The size of the instances."
  type        = string
  default     = "Standard_F2"
}

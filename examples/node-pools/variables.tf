variable "disk_gb" {
  description = "The size of each worker's OS disk. A change needs new nodes."
  type        = number
  default     = 64
}

variable "fixed_counts" {
  description = "The pools that do not autoscale, with their sizes, such as { bluez1 = 2 }."
  type        = map(number)
  default     = {}
}

// Package stock tests the sandbox with clients that know nothing of it: azurerm and az. With azurerm it
// reproduces the problems that azscale exists to solve, which shows that the sandbox's record can fail a client.
package stock

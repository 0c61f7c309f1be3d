package azure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

func azureCLI(s Settings, passedOver string) (*credential, error) {
	options := &azidentity.AzureCLICredentialOptions{TenantID: s.TenantID, AdditionallyAllowedTenants: s.AuxiliaryTenantIDs}
	// The CLI takes a tenant or a subscription, never both.
	if s.TenantID == "" && len(s.AuxiliaryTenantIDs) == 0 {
		options.Subscription = s.SubscriptionID
	}
	sdk, err := azidentity.NewAzureCLICredential(options)
	if err != nil {
		return nil, fmt.Errorf("check tenant_id and subscription_id: %w", err)
	}
	c := &credential{
		method:   "the Azure CLI",
		advice:   "Run `az login`, or set ARM_TENANT_ID, ARM_CLIENT_ID and ARM_CLIENT_SECRET to sign in without the CLI." + passedOver,
		getToken: sdk.GetToken,
	}
	c.defaultSubscription = func(ctx context.Context) (string, error) {
		id, err := cliSubscription(ctx)
		if err != nil {
			return "", explain(c.failed(err), "finding the default subscription", "")
		}
		return id, nil
	}
	return c, nil
}

func cliSubscription(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "az", "account", "show", "--output", "json", "--only-show-errors").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", errors.New(string(exit.Stderr))
	}
	if err != nil {
		return "", err
	}
	var account struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(output, &account) != nil || account.ID == "" {
		return "", errors.New("`az account show` named no subscription")
	}
	return account.ID, nil
}

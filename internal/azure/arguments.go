package azure

// Kind is the type of an Argument's value.
type Kind int

// The kinds of Argument. As text, a List is its items joined with ListSeparator.
const (
	Text Kind = iota
	Switch
	List
)

// ListSeparator parts the items of a List in a variable.
const ListSeparator = ";"

// Argument describes one of the Settings, under the names that azurerm gives it.
type Argument struct {
	Name        string
	Variables   []string // the first that is set counts
	Kind        Kind
	Sensitive   bool
	Description string

	set func(string) error
}

// Arguments lists every setting.
func Arguments() []Argument { return new(Settings).arguments() }

// arguments is the table of settings, with each row bound to its field of s.
func (s *Settings) arguments() []Argument {
	return []Argument{
		text(&s.SubscriptionID, "subscription_id", "The subscription to work in. Defaults to the Azure CLI's, when that signs in.", "ARM_SUBSCRIPTION_ID"),
		text(&s.TenantID, "tenant_id", "The tenant to sign in to.", "ARM_TENANT_ID"),
		list(&s.AuxiliaryTenantIDs, "auxiliary_tenant_ids", "Up to 3 more tenants to sign in to, such as one that shares an image gallery.", "ARM_AUXILIARY_TENANT_IDS"),
		text(&s.Environment, "environment", "The cloud: `public` (the default), `usgovernment` or `china`.", "ARM_ENVIRONMENT"),
		text(&s.MetadataHost, "metadata_host", "The host, with an optional port, whose metadata document names the cloud's endpoints.", "ARM_METADATA_HOSTNAME"),

		text(&s.ClientID, "client_id", "The application, or user-assigned managed identity, to sign in as.", "ARM_CLIENT_ID"),
		text(&s.ClientIDFilePath, "client_id_file_path", "A file that holds the client ID.", "ARM_CLIENT_ID_FILE_PATH"),

		secret(&s.ClientCertificate, "client_certificate", "A certificate with its private key, PKCS #12 or PEM, in base64.", "ARM_CLIENT_CERTIFICATE"),
		text(&s.ClientCertificatePath, "client_certificate_path", "A file that holds a certificate with its private key, PKCS #12 or PEM.", "ARM_CLIENT_CERTIFICATE_PATH"),
		secret(&s.ClientCertificatePassword, "client_certificate_password", "The password of a PKCS #12 certificate.", "ARM_CLIENT_CERTIFICATE_PASSWORD"),

		secret(&s.ClientSecret, "client_secret", "The application's client secret.", "ARM_CLIENT_SECRET"),
		text(&s.ClientSecretFilePath, "client_secret_file_path", "A file that holds the client secret.", "ARM_CLIENT_SECRET_FILE_PATH"),

		toggle(&s.UseOIDC, "use_oidc", "Allow signing in with an OpenID Connect token.", "ARM_USE_OIDC"),
		secret(&s.OIDCToken, "oidc_token", "An OpenID Connect token that the application trusts.", "ARM_OIDC_TOKEN"),
		text(&s.OIDCTokenFilePath, "oidc_token_file_path", "A file that holds such a token. It is read again at each sign-in.", "ARM_OIDC_TOKEN_FILE_PATH"),
		text(&s.OIDCRequestURL, "oidc_request_url", "Where GitHub Actions or Azure Pipelines hands out such tokens.", "ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"),
		secret(&s.OIDCRequestToken, "oidc_request_token", "The bearer token for `oidc_request_url`.", "ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"),
		text(&s.ServiceConnectionID, "ado_pipeline_service_connection_id", "The Azure DevOps service connection to request a token for.", "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID", "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"),
		toggle(&s.UseAKSWorkloadIdentity, "use_aks_workload_identity", "Allow signing in with the identity that AKS gives the pod.", "ARM_USE_AKS_WORKLOAD_IDENTITY"),

		toggle(&s.UseMSI, "use_msi", "Allow signing in with the machine's managed identity.", "ARM_USE_MSI"),
		text(&s.MSIEndpoint, "msi_endpoint", "Where to ask for managed identity tokens, instead of the platform's own endpoint.", "ARM_MSI_ENDPOINT"),
		text(&s.MSIAPIVersion, "msi_api_version", "The API version to send to `msi_endpoint`. Defaults to `"+defaultMSIAPIVersion+"`.", "ARM_MSI_API_VERSION"),

		toggle(&s.UseCLI, "use_cli", "Allow signing in as the Azure CLI's account. Defaults to `true`.", "ARM_USE_CLI"),
	}
}

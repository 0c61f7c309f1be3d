package azure

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxAuxiliaryTenants = 3

// Settings say where Azure is and how to sign in. Arguments describes each of them.
type Settings struct {
	SubscriptionID     string
	TenantID           string
	AuxiliaryTenantIDs []string
	Environment        string
	MetadataHost       string

	ClientID         string
	ClientIDFilePath string

	ClientCertificate         string
	ClientCertificatePath     string
	ClientCertificatePassword string

	ClientSecret         string
	ClientSecretFilePath string

	UseOIDC                bool
	OIDCToken              string
	OIDCTokenFilePath      string
	OIDCRequestURL         string
	OIDCRequestToken       string
	ServiceConnectionID    string
	UseAKSWorkloadIdentity bool

	UseMSI        bool
	MSIEndpoint   string
	MSIAPIVersion string

	UseCLI bool
}

// SettingsFromEnvironment reads every setting from its variables.
func SettingsFromEnvironment(getenv func(string) string) (Settings, error) {
	return ReadSettings(nil, getenv)
}

// ReadSettings takes the settings in given, by Argument name, and the rest from their variables.
func ReadSettings(given map[string]string, getenv func(string) string) (Settings, error) {
	s := Settings{UseCLI: true}
	for _, argument := range s.arguments() {
		source, value, found := argument.lookUp(given, getenv)
		if !found {
			continue
		}
		if err := argument.set(value); err != nil {
			return Settings{}, fmt.Errorf("%s: %w", source, err)
		}
	}
	return s, nil
}

// Format keeps the secrets out of anything that prints Settings.
func (s Settings) Format(w fmt.State, _ rune) {
	fmt.Fprintf(w, "{subscription %q, tenant %q, client %q}", s.SubscriptionID, s.TenantID, s.ClientID)
}

func (a Argument) lookUp(given map[string]string, getenv func(string) string) (source, value string, found bool) {
	if value, found := given[a.Name]; found {
		return a.Name, value, true
	}
	for _, variable := range a.Variables {
		if value := getenv(variable); strings.TrimSpace(value) != "" {
			return variable, value, true
		}
	}
	return "", "", false
}

func text(field *string, name, description string, variables ...string) Argument {
	return Argument{Name: name, Variables: variables, Description: description, set: func(value string) error {
		*field = strings.TrimSpace(value)
		return nil
	}}
}

// secret keeps spaces, which a password may begin or end with, and drops only line ends.
func secret(field *string, name, description string, variables ...string) Argument {
	return Argument{Name: name, Variables: variables, Description: description, Sensitive: true, set: func(value string) error {
		*field = strings.Trim(value, "\r\n")
		return nil
	}}
}

func toggle(field *bool, name, description string, variables ...string) Argument {
	return Argument{Name: name, Variables: variables, Description: description, Kind: Switch, set: func(value string) (err error) {
		if *field, err = strconv.ParseBool(strings.ToLower(strings.TrimSpace(value))); err != nil {
			return fmt.Errorf("%q must be true or false", value)
		}
		return nil
	}}
}

func list(field *[]string, name, description string, variables ...string) Argument {
	return Argument{Name: name, Variables: variables, Description: description, Kind: List, set: func(value string) error {
		*field = strings.Fields(strings.ReplaceAll(value, ListSeparator, " "))
		return nil
	}}
}

// resolve fills in what the settings only point to: files, and the variables that AKS sets.
func (s Settings) resolve(getenv func(string) string) (Settings, error) {
	if n := len(s.AuxiliaryTenantIDs); n > maxAuxiliaryTenants {
		return s, fmt.Errorf("auxiliary_tenant_ids has %d tenants: Azure takes at most %d", n, maxAuxiliaryTenants)
	}
	s.ClientSecret, s.OIDCToken = strings.TrimSpace(s.ClientSecret), strings.TrimSpace(s.OIDCToken)
	problems := []error{
		fillFromFile(&s.ClientID, "client_id", s.ClientIDFilePath),
		fillFromFile(&s.ClientSecret, "client_secret", s.ClientSecretFilePath),
	}
	if s.UseAKSWorkloadIdentity {
		s.UseOIDC = true
		s.OIDCTokenFilePath = cmp.Or(s.OIDCTokenFilePath, getenv("AZURE_FEDERATED_TOKEN_FILE"))
		problems = append(problems,
			fill(&s.ClientID, "client_id", getenv("AZURE_CLIENT_ID"), "AZURE_CLIENT_ID"),
			fill(&s.TenantID, "tenant_id", getenv("AZURE_TENANT_ID"), "AZURE_TENANT_ID"))
	}
	if s.UseOIDC {
		problems = append(problems, fillFromFile(&s.OIDCToken, "oidc_token", s.OIDCTokenFilePath))
	}
	return s, errors.Join(problems...)
}

// fill sets a setting from a second source, which must not contradict the first.
func fill(field *string, name, value, source string) error {
	if *field != "" && value != "" && *field != value {
		return fmt.Errorf("%s and %s disagree: remove one, or make them the same", name, source)
	}
	*field = cmp.Or(*field, value)
	return nil
}

func fillFromFile(field *string, name, path string) error {
	if path == "" {
		return nil
	}
	source := name + "_file_path"
	value, err := readText(source, path)
	if err != nil {
		return err
	}
	return fill(field, name, value, source)
}

// readText reads the file that a setting names.
func readText(setting, path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", setting, err)
	}
	content := decodeText(data)
	if content == "" {
		return "", fmt.Errorf("reading %s: %s is empty", setting, path)
	}
	return content, nil
}

// decodeText drops a byte-order mark and surrounding space.
func decodeText(data []byte) string {
	// The decoders replace what they cannot read, and never fail.
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.TrimSpace(string(data))
}

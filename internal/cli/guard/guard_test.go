package guard

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sandboxSubscription = "5a5a5a5a-0000-0000-0000-000000000000"

func stateOf(subscription string) string {
	return `{"version": 4, "resources": [{"instances": [{"attributes": {
		"subnet_id": "/subscriptions/shared-network/subnets/a",
		"id": "/Subscriptions/` + subscription + `/resourceGroups/g"}}]}]}`
}

func block(header, body string) string { return header + " {\n" + body + "\n}\n" }

func TestHazards(t *testing.T) {
	remote := block("terraform", `backend "azurerm" {}`)
	type files = map[string]string
	for name, test := range map[string]struct {
		files files
		want  string // the start of the only hazard, or "" for none
	}{
		"empty folder":        {},
		"backend":             {files{"main.tf": remote}, `main.tf keeps state in a remote backend ("azurerm")`},
		"BOM and CRLF":        {files{"main.tf": "\ufeff" + strings.ReplaceAll(remote, "\n", "\r\n")}, "main.tf keeps"},
		"cloud in .tofu":      {files{"main.tofu": block("terraform", "cloud {}")}, `main.tofu keeps state in a remote backend ("cloud")`},
		"JSON":                {files{"main.tf.json": "\ufeff" + `{"terraform": [{"backend": {"s3": {}}}]}`}, "main.tf.json keeps"},
		"before bad syntax":   {files{"main.tf": remote + "resource {{{"}, "main.tf keeps"},
		"bad syntax alone":    {files{"a.tf": "terraform {", "b.tf.json": "[", "c.tf.json": `{"terraform": 1, "provider": {"a": 2}}`}, ""},
		"commented out":       {files{"main.tf": "/*" + remote + "*/", ".hidden.tf": remote, "main.tf.bak": remote, "sub/main.tf": remote}, ""},
		"overridden by local": {files{"main.tf": remote, "sandbox_override.tf": block("terraform", `backend "local" {}`)}, ""},
		"overridden for tofu": {files{"main.tf": remote, "override.tofu": block("terraform", `backend "local" {}`)}, "main.tf keeps"},
		"initialised":         {files{".terraform/terraform.tfstate": `{"backend": {"type": "azurerm"}}`}, ".terraform/terraform.tfstate keeps"},

		"own state":     {files{"terraform.tfstate": stateOf(strings.ToUpper(sandboxSubscription))}, ""},
		"empty state":   {files{"terraform.tfstate": ""}, ""},
		"real state":    {files{"terraform.tfstate": stateOf("1234")}, "terraform.tfstate holds resources of subscription 1234"},
		"old state":     {files{"terraform.tfstate": `{"modules": [{"resources": {"a.b": {"primary": {"id": "/subscriptions/1234"}}}}]}`}, "terraform.tfstate holds"},
		"workspace":     {files{"terraform.tfstate.d/prod/terraform.tfstate": stateOf("1234")}, "terraform.tfstate.d/prod/terraform.tfstate holds"},
		"damaged state": {files{"terraform.tfstate": "{"}, "terraform.tfstate cannot be checked"},
		"encrypted":     {files{"terraform.tfstate": `{"encrypted_data": "AA=="}`}, "terraform.tfstate cannot be checked: it is encrypted"},
		"local path": {
			files{"main.tf": block("terraform", `backend "local" { path = "s/prod.json" }`), "s/prod.json": stateOf("1234")}, "s/prod.json holds",
		},
		"path given to init": {
			files{".terraform/terraform.tfstate": `{"backend": {"type": "local", "config": {"path": "p.json"}}}`, "p.json": stateOf("1234")}, "p.json holds",
		},

		"metadata host":       {files{"main.tf": block(`provider "azurerm"`, "metadata_host = var.host")}, "main.tf sets metadata_host"},
		"azurerm credentials": {files{"main.tf": block(`provider "azurerm"`, `client_secret = "s"`)}, ""},
		"azapi credentials":   {files{"main.tf": block(`provider "azapi"`, `client_secret = "s"`)}, "main.tf sets client_secret"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for path, content := range test.files {
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
					t.Fatal(err)
				}
			}
			got := Folders([]string{"terraform"}, "")[0].Hazards(sandboxSubscription)
			if test.want == "" && len(got) == 0 {
				return
			}
			if test.want == "" || len(got) != 1 || !strings.HasPrefix(filepath.ToSlash(got[0].String()), test.want) {
				t.Errorf("hazards are %q, want %q", got, test.want)
			}
		})
	}
}

func TestFolders(t *testing.T) {
	folder := func(path string, states ...string) Folder {
		return Folder{Path: path, DataDir: filepath.Join(path, "data"), States: states}
	}
	for _, test := range []struct {
		command []string
		want    []Folder
	}{
		{[]string{"make"}, []Folder{folder(".")}},
		{[]string{"tofu", "-chdir=my dir/", "apply"}, []Folder{folder("my dir")}},
		{[]string{"tofu", "apply", "-state=a", "-state-out", "b"}, []Folder{folder(".", "a", "b")}},
		{[]string{"sh", "-c", "tofu apply -state=a"}, []Folder{folder(".", "a")}},
		{
			[]string{"sh", "-c", `tofu -chdir=a init && tofu -chdir="a" apply; (cd 'b c'; tofu apply)`},
			[]Folder{folder("."), folder("a"), folder("b c")},
		},
	} {
		if diff := cmp.Diff(test.want, Folders(test.command, "data")); diff != "" {
			t.Errorf("%q (-want +got):\n%s", test.command, diff)
		}
	}
}

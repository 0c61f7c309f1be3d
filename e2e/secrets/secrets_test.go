// Package secrets_test looks for secrets in everything that a real Terraform run leaves behind.
package secrets_test

import (
	"archive/zip"
	"encoding/base64"
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/azscale/azscale/e2e/harness"
	"github.com/azscale/azscale/internal/sandbox/report"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The configuration makes each secret from one of these words. Those that it gives as write-only say so.
const (
	anySecret = "hush"
	writeOnly = "hush-wo"
)

var bearerToken = regexp.MustCompile(`eyJ[\w-]+\.eyJ[\w-]+\.`)

func TestNoSecretLeaks(t *testing.T) {
	harness.EachTool(t, func(t *testing.T, setup harness.Setup) {
		p := harness.New(t, setup)
		p.Copy("testdata")
		p.Init()
		p.Env = append(p.Env, "TF_LOG=trace", "TF_VAR_plain="+anySecret+"-plain", "TF_VAR_write_only="+writeOnly)
		if !bearerToken.MatchString(p.Azure.Token()) {
			t.Fatal("the search would not find a token")
		}
		search := func(place, text, word string) {
			t.Helper()
			for _, secret := range append(spellings(word), p.Azure.ClientSecret, bearerToken.FindString(text)) {
				if at := strings.Index(text, secret); secret != "" && at >= 0 {
					t.Errorf("%s holds the secret %q: …%s…", place, secret, text[max(0, at-200):min(len(text), at+100)])
				}
			}
		}
		searchRun := func(name string, outcome harness.Outcome) {
			t.Helper()
			harness.Contains(t, outcome.Stderr, "[TRACE] provider.terraform-provider-azscale")
			search("the log of "+name, outcome.Stderr, anySecret)
			search("the output of "+name, outcome.Stdout, anySecret)
		}
		searchStored := func() {
			t.Helper()
			state := p.Read("terraform.tfstate")
			harness.Contains(t, state, anySecret+"-plain")
			search("the state", state, writeOnly)
			search("private state", privateParts(t, state), anySecret)
			for _, set := range p.Azure.List("/subscriptions/" + p.Azure.SubscriptionID + "/providers/Microsoft.Compute/virtualMachineScaleSets") {
				tags := encode(t, set.Doc("tags"))
				harness.Contains(t, tags, "azscale-revision")
				search("the tags of "+set.String("name"), tags, anySecret)
			}
		}

		searchRun("the create", p.Apply())
		searchStored()

		// New secrets, on which no instance works: one set rolls back, and the other cannot.
		p.Set("generation", 2)
		p.Azure.Fault("failing-extension=-2", "server-error=2,match=manualupgrade")
		searchRun("the plan", p.Plan("-out=saved.plan"))
		saved := unzipped(t, filepath.Join(p.Dir, "saved.plan"))
		harness.Contains(t, saved, anySecret+"-plain")
		search("the plan file", saved, writeOnly)
		failed := p.Try("apply", "-json", "saved.plan")
		harness.Contains(t, failed.Errors, "The rollout on plain failed and was rolled back", "The rollout on guarded was halted")
		searchRun("the failed rollout", failed)
		searchStored()

		happened := p.Azure.Record()
		page, err := report.Page(happened)
		if err != nil {
			t.Fatal(err)
		}
		search("the sandbox's reports", encode(t, happened)+string(page)+report.Summary(happened)+report.Timeline(happened), anySecret)
	})
}

// spellings are the word, and the part of its base64 that is the same whatever follows it.
func spellings(word string) []string {
	whole := base64.StdEncoding.EncodeToString([]byte(word))
	return []string{word, whole[:len(word)*4/3]}
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// privateParts decodes each resource's private state, in which the framework has encoded azscale's once more.
func privateParts(t *testing.T, state string) (text string) {
	t.Helper()
	var parsed struct {
		Resources []struct{ Instances []struct{ Private []byte } }
	}
	if err := json.Unmarshal([]byte(state), &parsed); err != nil {
		t.Fatal(err)
	}
	for _, resource := range parsed.Resources {
		for _, instance := range resource.Instances {
			var keys map[string][]byte
			if err := json.Unmarshal(instance.Private, &keys); err != nil {
				t.Fatal(err)
			}
			for _, value := range keys {
				text += string(value)
			}
		}
	}
	harness.Contains(t, text, `"finished"`)
	return text
}

func unzipped(t *testing.T, path string) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	var text strings.Builder
	for _, file := range archive.File {
		content, err := file.Open()
		if err == nil {
			_, err = io.Copy(&text, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

// Command reference writes the reference pages of the provider and the commands into docs/. Run it from the repository's root:
//
//	go run ./tools/reference          # write the pages
//	go run ./tools/reference -check   # fail if they are stale
//
// terraform-plugin-docs does the rendering. It has a module of its own, tools/tfplugindocs, and is handed
// the schema as a file, so it neither adds to azscale's dependencies nor downloads Terraform.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	docsDir    = "docs"
	sourcesDir = "tools/reference"
	toolModule = "tools/tfplugindocs"
)

func main() {
	log.SetFlags(0)
	check := flag.Bool("check", false, "write nothing, and fail if the pages are stale")
	flag.Parse()
	if err := run(context.Background(), *check); err != nil {
		log.Fatal("reference: ", err)
	}
}

func run(ctx context.Context, check bool) error {
	if _, err := os.Stat(toolModule); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	wanted, err := render(ctx)
	if err != nil {
		return err
	}
	held, err := readPages(docsDir)
	if err != nil {
		return err
	}
	stale := wanted.differFrom(held)
	if check && len(stale) > 0 {
		return fmt.Errorf("run `go run ./%s`, as these pages in %s are stale:\n  %s", sourcesDir, docsDir, strings.Join(stale, "\n  "))
	}
	return wanted.write(docsDir, stale)
}

// render works in a folder of its own, since terraform-plugin-docs empties folders that it takes for its own.
func render(ctx context.Context) (pages, error) {
	scratch, err := os.MkdirTemp("", "azscale-reference-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := os.CopyFS(scratch, os.DirFS(sourcesDir)); err != nil {
		return nil, err
	}
	schemas, err := describeProvider(ctx)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(schemas)
	if err != nil {
		return nil, err
	}
	schemaFile := filepath.Join(scratch, "schema.json")
	if err := os.WriteFile(schemaFile, encoded, 0o600); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, "go", "-C", toolModule, "tool", "tfplugindocs", "generate",
		"--provider-name", providerName, "--provider-dir", scratch, "--providers-schema", schemaFile)
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("tfplugindocs: %w\n%s", err, output)
	}
	rendered, err := readPages(filepath.Join(scratch, docsDir))
	if err == nil {
		maps.Copy(rendered, commandPages())
	}
	return rendered, err
}

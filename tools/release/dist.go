package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// manifest tells a registry which plugin protocol the provider speaks.
const manifest = `{
  "version": 1,
  "metadata": {
    "protocol_versions": ["6.0"]
  }
}
`

// fixedTime keeps an archive's checksum from depending on when it was made.
var fixedTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// dist is the folder of a release. The name of every file in it starts with prefix.
type dist struct {
	dir, prefix string
	// sums holds a line of sha256sum's output for each file written.
	sums []string
}

// addArchive zips the binary alone. A lock file's checksum covers every file of a package, so with
// another file in it the archive would not match the copy that `azscale install` makes.
func (d *dist) addArchive(target platform, binary string) error {
	content, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: filepath.Base(binary), Method: zip.Deflate, Modified: fixedTime}
	header.SetMode(0o755)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = entry.Write(content)
	if err := errors.Join(err, archive.Close()); err != nil {
		return err
	}
	return d.add(target.os+"_"+target.arch+".zip", packed.Bytes())
}

func (d *dist) add(suffix string, content []byte) error {
	name := d.prefix + suffix
	d.sums = append(d.sums, fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name))
	path := filepath.Join(d.dir, name)
	fmt.Println(path)
	return os.WriteFile(path, content, 0o644)
}

// finish adds the manifest, and the checksums of it and of the archives.
func (d *dist) finish() error {
	if err := d.add("manifest.json", []byte(manifest)); err != nil {
		return err
	}
	return d.add("SHA256SUMS", []byte(strings.Join(d.sums, "")))
}

# Makes the files that the Terraform and OpenTofu registries take. See docs/contributing/releasing.md.
version: 2
project_name: terraform-provider-azscale

builds:
  - main: ./cmd/azscale
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    # One commit and one Go version give the same checksums each time.
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w
      - -X github.com/azscale/azscale/internal/release.Version={{ .Version }}
      - -X github.com/azscale/azscale/internal/release.ProviderSource={{ envOrDefault "PROVIDER_SOURCE" "terraform.local/azscale/azscale" }}

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    # A lock file's checksum covers every file. With the binary alone, it also fits the copy that `azscale install` makes.
    files: [none*]

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files:
    - &manifest
      glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - artifacts: checksum
    stdin: '{{ envOrDefault "GPG_PASSPHRASE" "" }}'
    args: [--batch, --pinentry-mode, loopback, --passphrase-fd, "0", --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  header: See CHANGELOG.md for what to know before you upgrade.
  extra_files:
    - *manifest
    - glob: LICENSE

changelog:
  disable: true

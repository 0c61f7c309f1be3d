name: Release

on:
  push:
    # No pre-releases: Terraform selects one only by an exact constraint, which `azscale migrate` does not write.
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  release:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Require the version whose fixtures are in the source
        run: test "$(go run ./cmd/azscale --version)" = "azscale version ${GITHUB_REF_NAME#v}"
      - name: Import the signing key
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
        run: |
          gpg --batch --import <<<"$GPG_PRIVATE_KEY"
          gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" { print "GPG_FINGERPRINT=" $10; exit }' >>"$GITHUB_ENV"
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
          PROVIDER_SOURCE: ${{ vars.PROVIDER_SOURCE || format('{0}/azscale', github.repository_owner) }}

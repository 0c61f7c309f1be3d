version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocognit
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        # The sandbox is the witness for the rest, so the two share no code.
        witness:
          files: ["**/internal/sandbox/**", "!$test"]
          list-mode: lax
          allow: [github.com/azscale/azscale/internal/sandbox]
          deny:
            - pkg: github.com/azscale/azscale
              desc: the sandbox shares no code with what it judges
        judged:
          files: ["**/internal/**", "!**/internal/sandbox/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/azscale/azscale/internal/sandbox
              desc: only the CLI and tests may see the sandbox
        pure:
          files: ["**/internal/rollout/**", "**/internal/rotation/**", "!$test"]
          list-mode: strict
          allow: [cmp, errors, fmt, maps, math, slices, strconv, strings, time]
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: NewDefaultAzureCredential
          msg: the default chain probes the metadata address
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

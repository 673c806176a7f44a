version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam, nolintlint]
  settings:
    errcheck:
      # Writes to a terminal or a buffer: the shell checks its output once, when it flushes.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [cancelled, modelled, labelled, licence]
  exclusions:
    rules:
      # Each apply has the results of the Change interface, whether or not it warns.
      - {linters: [unparam], path: cluster/apply, text: "\\)\\.apply - result 0"}
formatters:
  enable: [gofmt]

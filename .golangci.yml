version: "2"
linters:
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      # Closing what was only read, or is already synced, has nothing to report.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - os.RemoveAll
  exclusions:
    generated: strict
    rules:
      - linters: [errcheck]
        text: 'Error return value of `.*\.Close` is not checked'
formatters:
  enable:
    - gofmt

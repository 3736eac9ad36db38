version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Only these deprecated fields of archive/zip tell a DOS time from an exact time.
      - linters: [staticcheck]
        text: 'SA1019: .*Modified(Date|Time)'
formatters:
  enable:
    - gofmt

version: "2"
linters:
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [prompty]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests of near misses misspell on purpose.
      - linters: [misspell]
        path: ^formats/.*_test\.go$
      # Each state machine shortens domain.Event[State] to an alias, which callers never need to name.
      - linters: [revive]
        path: ^domain/
        text: unexported-return
formatters:
  enable: [gofmt]

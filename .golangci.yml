version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        ingest-builds-without-cgo:
          files: ["**/exporter/**", "**/processor/**", "**/extension/**", "!$test"]
          deny:
            - pkg: github.com/openwit/openwit/searchsvc
              desc: only the search service links DuckDB
        imports-run-toward-internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - pkg: github.com/openwit/openwit/searchsvc
            - pkg: github.com/openwit/openwit/exporter
            - pkg: github.com/openwit/openwit/processor
            - pkg: github.com/openwit/openwit/extension
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/openwit/openwit]

# The ocb manifest of Openwit. `make generate` derives cmd/otelcol-openwit/components.go from it.
# Each `path` builds the component from this checkout; drop it to use a published version.
dist:
  name: otelcol-openwit
  description: Openwit, an observability database
  version: 0.1.0
  output_path: ./_ocb
  # The search service links DuckDB.
  cgo_enabled: true

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0

processors:
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/processor/schemaprocessor
    path: .
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/processor/dedupprocessor
    path: .
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.165.0

exporters:
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/exporter/openwitexporter
    path: .

extensions:
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/extension/walextension
    path: .
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/extension/catalogextension
    path: .
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/extension/guardextension
    path: .
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/searchsvc/searchextension
    path: .

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0

converters:
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/extension/guardextension/guardconverter
    path: .

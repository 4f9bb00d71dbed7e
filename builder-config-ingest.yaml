# The ocb manifest of a collector that only ingests, and needs no cgo. It runs config/ingest.yaml.
# Each `path` builds the component from this checkout; drop it to use a published version.
dist:
  name: otelcol-openwit-ingest
  description: Openwit's ingest components
  version: 0.1.0
  output_path: ./_ocb-ingest
  cgo_enabled: false

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0

processors:
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/processor/schemaprocessor
    path: .
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/processor/dedupprocessor
    path: .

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

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0

converters:
  - gomod: github.com/openwit/openwit v0.1.0
    import: github.com/openwit/openwit/extension/guardextension/guardconverter
    path: .

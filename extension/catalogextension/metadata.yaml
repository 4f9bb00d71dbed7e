type: openwit_catalog
display_name: Openwit Catalog Extension
github_project: openwit/openwit

status:
  disable_codecov_badge: true
  class: extension
  stability:
    alpha: [extension]

# The generated lifecycle test would create a store in the working folder; extension_test.go has one.
tests:
  skip_lifecycle: true

attributes:
  table:
    description: The table.
    type: string

telemetry:
  metrics:
    openwit_catalog_files:
      enabled: true
      stability: development
      description: Parquet files that the catalog listed when this process last read it.
      unit: "{file}"
      attributes: [table]
      gauge:
        value_type: int
        async: true
    openwit_catalog_size:
      enabled: true
      stability: development
      description: Size of those files and their indexes.
      unit: By
      attributes: [table]
      gauge:
        value_type: int
        async: true

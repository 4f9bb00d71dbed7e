type: openwit
display_name: Openwit Exporter
github_project: openwit/openwit

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    alpha: [traces, metrics, logs]

# The generated lifecycle test has no extensions to store into; exporter_test.go has one that does.
tests:
  skip_lifecycle: true

attributes:
  stream:
    description: The number that the catalog gave the write-ahead log.
    type: int
  table:
    description: The table.
    type: string
  task:
    description: The request or background task.
    type: string

telemetry:
  metrics:
    openwit_exporter_buffer_size:
      enabled: true
      stability: development
      description: Size of the batches that are acknowledged and not yet flushed.
      unit: By
      attributes: [stream]
      gauge:
        value_type: int
        async: true
    openwit_exporter_flush_failures:
      enabled: true
      stability: development
      description: Flushes that failed and will be tried again.
      unit: "{flush}"
      attributes: [stream]
      sum:
        value_type: int
        monotonic: true
        async: true
    openwit_exporter_flushes:
      enabled: true
      stability: development
      description: Flushes committed to the catalog.
      unit: "{flush}"
      attributes: [stream]
      sum:
        value_type: int
        monotonic: true
        async: true
    openwit_exporter_index_failures:
      enabled: true
      stability: development
      description: Index builds that failed and will be tried again.
      unit: "{build}"
      attributes: [stream]
      sum:
        value_type: int
        monotonic: true
        async: true
    openwit_exporter_panics:
      enabled: true
      stability: development
      description: Requests and background tasks that failed with a panic.
      unit: "{panic}"
      attributes: [task]
      sum:
        value_type: int
        monotonic: true
    openwit_exporter_refused_requests:
      enabled: true
      stability: development
      description: Requests refused because the buffer was full or the write-ahead log failed.
      unit: "{request}"
      attributes: [stream]
      sum:
        value_type: int
        monotonic: true
        async: true
    openwit_exporter_rejected_records:
      enabled: true
      stability: development
      description: Records past a default limit, in pipelines with no openwit_schema processor.
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
    openwit_exporter_repaired_strings:
      enabled: true
      stability: development
      description: Strings made valid UTF-8, in pipelines with no openwit_schema processor.
      unit: "{string}"
      sum:
        value_type: int
        monotonic: true
    openwit_exporter_rows:
      enabled: true
      stability: development
      description: Rows acknowledged, those of the rejected table included.
      unit: "{row}"
      attributes: [stream, table]
      sum:
        value_type: int
        monotonic: true
        async: true

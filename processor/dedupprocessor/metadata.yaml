type: openwit_dedup
display_name: Openwit Dedup Processor
github_project: openwit/openwit

status:
  disable_codecov_badge: true
  class: processor
  stability:
    alpha: [logs, traces, metrics]

tests:
  # The generated test wants the very same context, and this processor adds its policy to it.
  skip_context_propagation: true

attributes:
  signal:
    description: The kind of record.
    type: string
    enum: [logs, traces, metrics]

telemetry:
  metrics:
    openwit_dedup_dropped_records:
      enabled: true
      stability: development
      description: Log records, spans and data points dropped as duplicates, once for each exporter that dropped them.
      unit: "{record}"
      attributes: [signal]
      sum:
        value_type: int
        monotonic: true
    openwit_dedup_duplicate_requests:
      enabled: true
      stability: development
      description: Requests of which some or all was dropped, once for each exporter that dropped it.
      unit: "{request}"
      attributes: [signal]
      sum:
        value_type: int
        monotonic: true

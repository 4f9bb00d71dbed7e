type: openwit_schema
display_name: Openwit Schema Processor
github_project: openwit/openwit

status:
  disable_codecov_badge: true
  class: processor
  stability:
    alpha: [logs, traces, metrics]

tests:
  # The generated test wants the very same context, and this processor adds a mark to it.
  skip_context_propagation: true

attributes:
  limit:
    description: The setting that the record was past.
    type: string
    enum: [max_depth, max_record_bytes, max_attributes, max_key_bytes]
  signal:
    description: The kind of record.
    type: string
    enum: [logs, traces, metrics]

telemetry:
  metrics:
    openwit_schema_panics:
      enabled: true
      stability: development
      description: Requests that failed with a panic in the processor.
      unit: "{request}"
      sum:
        value_type: int
        monotonic: true
    openwit_schema_rejected_records:
      enabled: true
      stability: development
      description: Log records, spans and data points sent to the rejected table.
      unit: "{record}"
      attributes: [signal, limit]
      sum:
        value_type: int
        monotonic: true
    openwit_schema_repaired_strings:
      enabled: true
      stability: development
      description: Strings and keys in which a byte that is not UTF-8 became U+FFFD.
      unit: "{string}"
      attributes: [signal]
      sum:
        value_type: int
        monotonic: true

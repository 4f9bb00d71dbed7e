# Every role in one process: what otelcol-openwit runs when it is given no --config.
# The OPENWIT_ variables and the components' defaults fill whatever is left unsaid here.
receivers:
  otlp:
    protocols:
      grpc:
      http:

processors:
  openwit_schema:
  openwit_dedup:

exporters:
  openwit:

extensions:
  openwit_wal:
  openwit_catalog:
  openwit_search:

service:
  extensions: [openwit_wal, openwit_catalog, openwit_search]
  pipelines:
    logs:
      receivers: [otlp]
      processors: [openwit_schema, openwit_dedup]
      exporters: [openwit]
    traces:
      receivers: [otlp]
      processors: [openwit_schema, openwit_dedup]
      exporters: [openwit]
    metrics:
      receivers: [otlp]
      processors: [openwit_schema, openwit_dedup]
      exporters: [openwit]
  telemetry:
    logs:
      level: warn
      disable_stacktrace: true
      disable_zap_resource: true

# A collector that only ingests. `otelcol-openwit search`, given the same catalog and bucket,
# answers queries, and reads this collector's unflushed rows over Arrow Flight.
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

service:
  extensions: [openwit_wal, openwit_catalog]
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

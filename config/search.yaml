# The search service alone: what `otelcol-openwit search` runs when it is given no --config.
extensions:
  openwit_catalog:
  openwit_search:

service:
  extensions: [openwit_catalog, openwit_search]
  telemetry:
    logs:
      level: warn
      disable_stacktrace: true
      disable_zap_resource: true

type: openwit_search
display_name: Openwit Search Extension
github_project: openwit/openwit

status:
  disable_codecov_badge: true
  class: extension
  stability:
    alpha: [extension]

# The generated lifecycle test has no catalog to offer; extension_test.go has one that does.
tests:
  skip_lifecycle: true

attributes:
  outcome:
    description: ok, or the code of the query's error.
    type: string
  state:
    description: running or queued.
    type: string
  task:
    description: The stage that panicked.
    type: string

telemetry:
  metrics:
    openwit_search_active_queries:
      enabled: true
      stability: development
      description: Queries that run or wait to.
      unit: "{query}"
      attributes: [state]
      gauge:
        value_type: int
        async: true
    openwit_search_cache_size:
      enabled: true
      stability: development
      description: Memory held by the column cache.
      unit: By
      gauge:
        value_type: int
        async: true
    openwit_search_panics:
      enabled: true
      stability: development
      description: Panics recovered from. Each failed one request.
      unit: "{panic}"
      attributes: [task]
      sum:
        value_type: int
        monotonic: true
    openwit_search_queries:
      enabled: true
      stability: development
      description: Queries that have ended.
      unit: "{query}"
      attributes: [outcome]
      sum:
        value_type: int
        monotonic: true
    openwit_search_query_duration:
      enabled: true
      stability: development
      description: Time from a query's arrival to its end.
      unit: s
      histogram:
        value_type: double
        bucket_boundaries: [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]

type: openwit_wal
display_name: Openwit WAL Extension
github_project: openwit/openwit

status:
  disable_codecov_badge: true
  class: extension
  stability:
    alpha: [extension]

tests:
  # The generated test would write to the source tree; extension_test.go uses a temporary folder.
  skip_lifecycle: true

telemetry:
  metrics:
    openwit_wal_appended:
      enabled: true
      stability: development
      description: Bytes of frames made durable.
      unit: By
      sum:
        value_type: int
        monotonic: true
        async: true
    openwit_wal_failed_appends:
      enabled: true
      stability: development
      description: Requests refused because the WAL was full or its disk failed.
      unit: "{request}"
      sum:
        value_type: int
        monotonic: true
        async: true
    openwit_wal_identities:
      enabled: true
      stability: development
      description: Identities kept to recognise retries.
      unit: "{identity}"
      gauge:
        value_type: int
        async: true
    openwit_wal_panics:
      enabled: true
      stability: development
      description: Panics in an append, which then failed, or in background work, which was then restarted.
      unit: "{panic}"
      sum:
        value_type: int
        monotonic: true
    openwit_wal_size:
      enabled: true
      stability: development
      description: Size of the segments and identities, which max_size_mib bounds.
      unit: By
      gauge:
        value_type: int
        async: true
    openwit_wal_syncs:
      enabled: true
      stability: development
      description: Groups of frames made durable, with one fsync each.
      unit: "{sync}"
      sum:
        value_type: int
        monotonic: true
        async: true

type: openwit_guard
display_name: Openwit Guard Extension
github_project: openwit/openwit

status:
  disable_codecov_badge: true
  class: extension
  stability:
    alpha: [extension]

attributes:
  reason:
    description: Why the request was refused.
    type: string
    enum: [token, foreign, body]

telemetry:
  metrics:
    openwit_guard_panics:
      enabled: true
      stability: development
      description: OTLP requests that failed with a panic.
      unit: "{request}"
      sum:
        value_type: int
        monotonic: true
    openwit_guard_refused_requests:
      enabled: true
      stability: development
      description: OTLP requests refused before they reached the receiver.
      unit: "{request}"
      attributes: [reason]
      sum:
        value_type: int
        monotonic: true

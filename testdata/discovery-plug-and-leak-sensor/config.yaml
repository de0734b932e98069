receivers:
  mqtt2otel:
    discovery:
      home_assistant: {}
      homie: {}

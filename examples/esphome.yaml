# ESPHome nodes: sensors, binary sensors, switches, availability and the debug log.
#   mqtt2otel try --config examples/esphome.yaml --messages examples/messages/esphome.jsonl

receivers:
  mqtt2otel/esphome:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    lookups:
      units:
        - {from: "temperature", to: Cel}
        - {from: "humidity", to: "%"}
        - {from: "pressure", to: hPa}
        - {from: "wifi_signal", to: dBm}
    metrics:
      - name: sensors
        topics: ["{node}/sensor/{_name}/state"]
        decode: {format: text}
        items:
          - name_from: 'Concat(["esphome", captures["_name"]], ".")'
            unit_from: 'Lookup("units", captures["_name"], "")'
            # Text sensors publish under sensor/ too.
            optional: true
            hold: 20m
      # These and the status are sent only on a change.
      - name: states
        topics: ["{node}/binary_sensor/{_name}/state", "{node}/switch/{_name}/state"]
        decode: {format: text}
        items:
          - {name_from: 'Concat(["esphome", captures["_name"]], ".")', optional: true, hold: 720h}
      - name: availability
        topics: ["{node}/status"]
        # Home Assistant and other makes use such a topic too.
        where: 'not ContainsValue(["homeassistant", "evcc", "ems-esp"], captures["node"])'
        decode: {format: regex, pattern: '^(?P<state>online|offline)$$', optional: true}
        items:
          - {name: esphome.online, value: 'data["state"]', hold: 720h}
    logs:
      - name: debug
        topics: ["{node}/debug"]
        # All lines of a node share one topic, so a few bad ones must not block the rest.
        error_handling: {block_topics: false}
        decode:
          format: regex
          # A line is "[W][dht:060]: text" or "[W][dht:060][thread]: text". Colour codes surround the line and the thread.
          pattern: '\[(?P<level>[EWICDV])V?\]\[(?P<component>[^:\]]+)[^\]]*\](?:\x1b\[[\d;]*m|\[(?P<thread>[^\]]*)\])*: (?P<text>[^\x1b]*)'
          optional: true
        body: 'data["text"]'
        # C marks a line of the config dump.
        severity: 'Replace(data["level"], "C", "I")'
        min_severity: info
        attributes:
          - {key: component, value: 'data["component"]'}
          - {key: thread, value: 'If(Compare(data["thread"], "==", ""), nil, data["thread"])', optional: true}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/esphome: {receivers: [mqtt2otel/esphome], exporters: [otlp_grpc]}
    logs/esphome: {receivers: [mqtt2otel/esphome], exporters: [otlp_grpc]}

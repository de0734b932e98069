# OpenDTU: Hoymiles solar inverters and their panels, under the default base topic solar/.
#   mqtt2otel try --config examples/opendtu.yaml --messages examples/messages/opendtu.jsonl

receivers:
  mqtt2otel/opendtu:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    metrics:
      # Channel 0 is the inverter as a whole.
      - name: inverters
        topics:
          - {filter: "solar/{inverter}/0/power", vars: {name: ac.power, unit: W}}
          - {filter: "solar/{inverter}/0/voltage", vars: {name: ac.voltage, unit: V}}
          - {filter: "solar/{inverter}/0/current", vars: {name: ac.current, unit: A}}
          - {filter: "solar/{inverter}/0/frequency", vars: {name: ac.frequency, unit: Hz}}
          - {filter: "solar/{inverter}/0/temperature", vars: {name: temperature, unit: Cel}}
          - {filter: "solar/{inverter}/status/limit_relative", vars: {name: limit, unit: "%"}}
          - {filter: "solar/{inverter}/status/reachable", vars: {name: reachable, unit: ""}}
          - {filter: "solar/{inverter}/status/producing", vars: {name: producing, unit: ""}}
        items:
          - {name_from: 'Concat(["opendtu", vars["name"]], ".")', unit_from: 'vars["unit"]', hold: 20m}
      # The channels from 1 are its inputs, each with a panel. Commands, such as cmd/power, have topics of the same shape.
      - name: inputs
        topics:
          - {filter: "solar/{inverter}/{input}/power", vars: {name: dc.power, unit: W}}
          - {filter: "solar/{inverter}/{input}/voltage", vars: {name: dc.voltage, unit: V}}
          - {filter: "solar/{inverter}/{input}/current", vars: {name: dc.current, unit: A}}
        where: 'IsMatch(captures["input"], "^[1-9]$$")'
        items:
          - {name_from: 'Concat(["opendtu", vars["name"]], ".")', unit_from: 'vars["unit"]', hold: 20m}
      # OpenDTU's own sum, ac/yieldtotal, lacks the inverters that have not answered since its start.
      # So it falls and leaps, and is no total. Add the inverters up in your query instead.
      - name: energy
        topics:
          - {filter: "solar/{inverter}/0/yieldtotal", vars: {name: ac.energy}}
          - {filter: "solar/{inverter}/{input}/yieldtotal", vars: {name: dc.energy}}
        items:
          # An inverter is silent at night. Until it has answered, its total is a false 0.
          - {name_from: 'Concat(["opendtu", vars["name"]], ".")', unit: kWh, type: total, where: 'data != 0', hold: 24h}
      - name: availability
        topics: ["solar/dtu/status"]
        decode: {format: text}
        items:
          # Sent only on a change.
          - {name: opendtu.online, hold: 720h}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/opendtu: {receivers: [mqtt2otel/opendtu], exporters: [otlp_grpc]}

# PLC gateways: tag lists with quality flags in JSON, and reports in XML.
#   mqtt2otel try --config examples/plc-gateway.yaml --messages examples/messages/plc-gateway.jsonl

receivers:
  mqtt2otel/plc-gateway:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    storage: file_storage
    metrics:
      - name: tags
        topics: ["plant/{line}/gateway"]
        for_each: 'data["values"]'
        timestamp: {value: 'element.value["t"]', unit: ms}
        attributes:
          - {key: tag, value: 'element.value["id"]'}
        items:
          - name: plc.tag
            # Bad quality is no reading, which ends the series.
            value: 'If(Compare(element.value["q"], "==", true), element.value["v"], nil)'
            # Some tags hold text.
            optional: true
            hold: 20m
            overrides:
              - {where: 'HasSuffix(element.value["id"], "Temp")', name: plc.temperature, unit: Cel}
              - {where: 'HasSuffix(element.value["id"], "Count")', name: plc.pieces, unit: "{piece}", type: total}
      - name: reports
        topics: ["plant/{line}/xml"]
        decode: {format: xml}
        for_each: 'data["Report"]["Reading"]'
        timestamp: {value: 'data["Report"]["@time"]'}
        items:
          - name_from: 'Concat(["plc", element.value["@name"]], ".")'
            unit_from: 'element.value["@unit"]'
            value: 'element.value["#text"]'
            hold: 20m

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

extensions:
  file_storage: {directory: "${env:MQTT2OTEL_DATA:-./mqtt2otel-data}", create_directory: true}

service:
  extensions: [file_storage]
  pipelines:
    metrics/plc-gateway: {receivers: [mqtt2otel/plc-gateway], exporters: [otlp_grpc]}

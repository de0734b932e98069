receivers:
  mqtt2otel:
    endpoint: tcp://127.0.0.1:1883
    username: home
    password: pa$$$$word
    lookups:
      log:levels:
        - {from: T, to: Trace}
        - {from: TRC, to: Trace}
        - {from: TRACE, to: Trace}
        - {from: D, to: Debug}
        - {from: DBG, to: Debug}
        - {from: DEBUG, to: Debug}
        - {from: W, to: Warning}
        - {from: WRN, to: Warning}
        - {from: WARN, to: Warning}
        - {from: WARNING, to: Warning}
        - {from: E, to: Error}
        - {from: ERR, to: Error}
        - {from: ERROR, to: Error}
        - {from: C, to: Critical}
        - {from: CTL, to: Critical}
        - {from: CRIT, to: Critical}
        - {from: CRITICAL, to: Critical}
        - {from: A, to: Critical}
        - {from: ALT, to: Critical}
        - {from: ALRT, to: Critical}
        - {from: ALERT, to: Critical}
        - {from: F, to: Critical}
        - {from: FTL, to: Critical}
        - {from: FATAL, to: Critical}
      rooms:
        - {from: "01", to: kitchen}
    metrics:
      - name: smart-plugs
        topics:
          - 'tele/{device}/SENSOR'
        decode: {format: json5}
        attributes_from:
          - 'user_properties'
        attributes:
          - {key: room, value: 'Lookup("rooms", topic_levels[1], topic_levels[1])'}
        items:
          - name: plug.power
            unit: W
            value: 'data["ENERGY"]["Power"]'
          - name: plug.temperature
            unit: Cel
            value: '(Number(data["ESP32"]["Temperature"]) - 32) * 5 / 9'
        resource_attributes:
          - {key: service.name, literal: home}
          - {key: service.version, literal: 1.0.0}
        scope: {name: mqtt2otel, version: 1.0.0}
      - name: weather
        topics:
          - filter: 'weather/roof'
            vars: {Place: roof}
        decode: {format: json5}
        attributes_from:
          - 'user_properties'
        items:
          - flatten: 'data'
            name_only: true
            attributes:
              - {key: place, value: 'vars["Place"]'}
            overrides:
              - where: 'HasPrefix(item.name, "temp")'
                unit: Cel
        resource_attributes:
          - {key: service.name, literal: home}
          - {key: service.version, literal: 1.0.0}
        scope: {name: mqtt2otel, version: 1.0.0}
        error_handling:
          blocked_topic_limit: 10
    logs:
      - name: heating
        topics:
          - 'heating/log'
        retained: accept
        for_each: '[Dissect(payload, "%{otel_timestamp} [%{otel_loglevel}] %{otel_message}")]'
        body: 'Try(String(element.value["otel_message"]), payload)'
        severity: 'Try(Lookup("log:levels", ToUpperCase(element.value["otel_loglevel"])), "Information")'
        min_severity: Information
        timestamp:
          value: 'Try(ParseTime(element.value["otel_timestamp"]), received_time)'
          location: UTC
        attributes_from:
          - 'Omit(element.value, ["otel_message", "otel_timestamp"])'
        attributes:
          - {key: otel_timestamp, value: 'ParseTime(element.value["otel_timestamp"])', optional: true}
          - {key: original_value, value: 'payload', optional: true}
        resource_attributes:
          - {key: service.name, literal: home}
          - {key: service.version, literal: 1.0.0}
        scope: {name: mqtt2otel}
exporters:
  otlp_http:
    endpoint: http://127.0.0.1:4318
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}
service:
  pipelines:
    logs:
      receivers: [mqtt2otel]
      exporters: [otlp_http]
    metrics:
      receivers: [mqtt2otel]
      exporters: [otlp_http]

# The shape of the messages is from https://github.com/cpainchaud/RFLink32/issues/94
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [radio/rx]
        items:
          - {name: humidity, value: 'ParseKeyValue(payload, "=", ";")["RH"]'}

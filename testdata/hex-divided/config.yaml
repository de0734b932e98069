# The shape of the messages is from https://github.com/cpainchaud/RFLink32/issues/94
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [radio/in]
        items:
          - {name: temperature, value: 'ParseInt(Extract(payload, "T=(\\w+)"), 16) / 10'}

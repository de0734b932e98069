# The shape of the messages is from https://github.com/brocaar/chirpstack-application-server/issues/477
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [lora/p3/up]
        items:
          - {name: rssi, value: 'Max(JSONPathAll("$.heard[*].rssi"))'}

config: ../mosquitto.yaml
tests:
  - name: the sample messages
    messages: ../messages/mosquitto.jsonl
    expect:
      points:
        - {name: mosquitto.uptime, value: 86417, unit: s, type: gauge}
        - {name: mosquitto.clients, value: 42, unit: '{client}', type: gauge}
        - {name: mosquitto.messages.dropped, value: 17, unit: '{message}', type: total}

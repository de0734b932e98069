rule_files: [profile.yaml]
tests:
  - name: levels and totals
    messages:
      - {topic: "$SYS/broker/uptime", payload: "86417 seconds"}
      - {topic: "$SYS/broker/clients/connected", payload: "42"}
      - {topic: "$SYS/broker/publish/messages/dropped", payload: "17"}
      - {topic: "$SYS/broker/messages/received", payload: "90210"}
      - {topic: "$SYS/broker/connection/cloud/state", payload: "1"}
    expect:
      points:
        - {name: mosquitto.uptime, value: 86417, unit: s, attributes: {device: mosquitto}}
        - {name: mosquitto.clients, value: 42, unit: "{client}", attributes: {device: mosquitto}}
        - {name: mosquitto.messages.dropped, value: 17, unit: "{message}", attributes: {device: mosquitto}}
        - {name: mosquitto.packets.received, value: 90210, unit: "{packet}", attributes: {device: mosquitto}}
        - {name: mosquitto.bridge.connected, value: 1, attributes: {bridge: cloud, device: mosquitto}}
  - name: a topic with no entry gives its own name
    messages:
      - {topic: "$SYS/broker/clients/disconnected", payload: "3"}
    expect:
      points:
        - {name: mosquitto.clients.disconnected, value: 3, attributes: {device: mosquitto}}
  - name: averages and second names are left out
    messages:
      - {topic: "$SYS/broker/load/bytes/sent/1min", payload: "812.40"}
      - {topic: "$SYS/broker/clients/active", payload: "42"}
      - {topic: "$SYS/broker/version", payload: mosquitto version 2.0.20}
    expect:
      points: []

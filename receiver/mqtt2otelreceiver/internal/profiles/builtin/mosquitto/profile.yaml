# The health of a mosquitto broker, from its $SYS topics.
# Source: github.com/eclipse-mosquitto/mosquitto, src/sys_tree.c.
# Base: $SYS/broker
#
# The broker publishes a value only when it changes, so all are held.
lookups:
  # A topic with no name here gives its own.
  mosquitto_topics:
    clients/connected: {name: mosquitto.clients, unit: "{client}"}
    clients/expired: {unit: "{client}", type: total}
    connections/socket/count: {unit: "{connection}", type: total}
    subscriptions/count: {name: mosquitto.subscriptions, unit: "{subscription}"}
    store/messages/count: {name: mosquitto.messages.stored, unit: "{message}"}
    store/messages/bytes: {name: mosquitto.store.size, unit: By}
    retained messages/count: {name: mosquitto.messages.retained, unit: "{message}"}
    publish/messages/received: {name: mosquitto.messages.received, unit: "{message}", type: total}
    publish/messages/sent: {name: mosquitto.messages.sent, unit: "{message}", type: total}
    publish/messages/dropped: {name: mosquitto.messages.dropped, unit: "{message}", type: total}
    publish/bytes/received: {unit: By, type: total}
    publish/bytes/sent: {unit: By, type: total}
    messages/received: {name: mosquitto.packets.received, unit: "{packet}", type: total}
    messages/sent: {name: mosquitto.packets.sent, unit: "{packet}", type: total}
    bytes/received: {name: mosquitto.network.received, unit: By, type: total}
    bytes/sent: {name: mosquitto.network.sent, unit: By, type: total}
    heap/current: {unit: By}
    heap/maximum: {unit: By}
    packet/out/bytes: {unit: By}
metrics:
  - name: mosquitto_values
    topics: ["$SYS/broker/{_path...}"]
    # Averages, text, the second names of other topics, and what the rules below read.
    where: 'not IsMatch(captures["_path"], "^(load|log|connection)/|^(version|uptime|messages/stored|clients/(in)?active)$")'
    decode: {format: text}
    attributes: &device
      - {key: device, literal: mosquitto}
    items:
      - name_from: 'Concat(["mosquitto", Replace(captures["_path"], "/", ".")], ".")'
        metric_from: 'Lookup("mosquitto_topics", captures["_path"])'
        optional: true
        hold: 720h
  - name: mosquitto_bridges
    topics: ["$SYS/broker/connection/{bridge}/state"]
    attributes: *device
    items:
      - {name: mosquitto.bridge.connected, hold: 720h}
  - name: mosquitto_uptime
    topics: ["$SYS/broker/uptime"]
    decode: {format: dissect, pattern: "%{seconds} seconds"}
    attributes: *device
    items:
      - {name: mosquitto.uptime, unit: s, value: 'data["seconds"]', hold: 20m}

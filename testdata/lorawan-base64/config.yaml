receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        items:
          - {name: battery, value: 'Unpack(Bytes(data["uplink_message"]["frm_payload"], "base64"), 0, "uint16be")'}
          - {name: t, value: 'Unpack(Bytes(data["uplink_message"]["frm_payload"], "base64"), 2, "int8")'}

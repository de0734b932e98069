# The Things Network and The Things Stack: decoded uplinks, and how well each gateway heard them.
# Source: github.com/TheThingsNetwork/lorawan-stack, messages.proto and metadata.proto.
# Base: v3
#
# LoRaWAN devices report seldom, so readings are held for hours.
metrics:
  - name: ttn_uplinks
    topics: &uplinks ["v3/{application}/devices/{device}/up"]
    timestamp: &time {value: 'data["received_at"]'}
    items:
      - name: lorawan.payload
        flatten: 'data["uplink_message"]["decoded_payload"]'
        # Positions and secrets.
        where: 'not IsMatch(item.name, "(?i:itude|gps|gnss|location|coord|password|(^|[._])(lat|lon|lng|long|alt|pin)(?-i:[^a-z]|$))")'
        optional: true
        hold: 6h
      # The network leaves out fields that are 0.
      - {name: lorawan.frames, unit: "{frame}", type: total, value: 'data["uplink_message"]["f_cnt"]', default: 0, hold: 6h}
      - {name: lorawan.frequency, unit: Hz, value: 'data["uplink_message"]["settings"]["frequency"]', optional: true, hold: 6h}
      - {name: lorawan.airtime, unit: s, value: 'Seconds(Duration(data["uplink_message"]["consumed_airtime"]))', optional: true, hold: 6h}
      - {name: lorawan.present, type: presence, timeout: 6h}
  - name: ttn_gateways
    topics: *uplinks
    timestamp: *time
    for_each: 'data["uplink_message"]["rx_metadata"]'
    attributes:
      # Every gateway of another network has the gateway_id "packetbroker". Its own ID is under packet_broker.
      - key: gateway
        value: >-
          Coalesce([
          element.value["packet_broker"]["forwarder_gateway_id"],
          element.value["packet_broker"]["forwarder_gateway_eui"],
          element.value["gateway_ids"]["gateway_id"]])
      - {key: network, value: 'element.value["packet_broker"]["forwarder_net_id"]', optional: true}
      - {key: tenant, value: 'element.value["packet_broker"]["forwarder_tenant_id"]', optional: true}
    items:
      - {name: lorawan.rssi, unit: dBm, value: 'element.value["rssi"]', optional: true, hold: 6h}
      - {name: lorawan.snr, unit: dB, value: 'element.value["snr"]', default: 0, hold: 6h}

rule_files: [profile.yaml]
tests:
  - name: the first uplink has no frame count, and gives no position
    messages:
      - topic: "v3/orchard@ttn/devices/soil-07/up"
        payload:
          received_at: "2026-03-14T09:26:40Z"
          uplink_message:
            decoded_payload: {moisture: 31.5, latency: 3, Latitude: 52.1, fix: {lng: 5.1}, latDeg: 52}
            rx_metadata: [{gateway_ids: {gateway_id: gw-north}, rssi: -97, location: {latitude: 52.2}}]
            settings: {frequency: "868300000"}
            consumed_airtime: "0.071936s"
    expect:
      points:
        - {name: lorawan.present, value: 1, attributes: {application: "orchard@ttn", device: soil-07}}
        - {name: lorawan.payload.moisture, value: 31.5, attributes: {application: "orchard@ttn", device: soil-07}}
        - {name: lorawan.payload.latency, value: 3, attributes: {application: "orchard@ttn", device: soil-07}}
        - {name: lorawan.frames, value: 0, unit: "{frame}", attributes: {application: "orchard@ttn", device: soil-07}}
        - {name: lorawan.frequency, value: 868300000, unit: Hz, attributes: {application: "orchard@ttn", device: soil-07}}
        - {name: lorawan.airtime, value: 0.071936, unit: s, attributes: {application: "orchard@ttn", device: soil-07}}
        - {name: lorawan.rssi, value: -97, unit: dBm, attributes: {application: "orchard@ttn", device: soil-07, gateway: gw-north}}
        - {name: lorawan.snr, value: 0, unit: dB, attributes: {application: "orchard@ttn", device: soil-07, gateway: gw-north}}
  - name: a gateway of another network
    messages:
      - topic: "v3/orchard@ttn/devices/soil-08/up"
        payload:
          received_at: "2026-03-14T09:26:40Z"
          uplink_message:
            f_cnt: 812
            rx_metadata:
              - gateway_ids: {gateway_id: packetbroker}
                packet_broker: {forwarder_net_id: "000013", forwarder_tenant_id: ttn, forwarder_gateway_id: church-tower}
                rssi: -104
                snr: -2.5
            settings: {frequency: "867100000"}
    expect:
      points:
        - {name: lorawan.present, value: 1, attributes: {application: "orchard@ttn", device: soil-08}}
        - {name: lorawan.frames, value: 812, unit: "{frame}", attributes: {application: "orchard@ttn", device: soil-08}}
        - {name: lorawan.frequency, value: 867100000, unit: Hz, attributes: {application: "orchard@ttn", device: soil-08}}
        - name: lorawan.rssi
          value: -104
          unit: dBm
          attributes: {application: "orchard@ttn", device: soil-08, gateway: church-tower, network: "000013", tenant: ttn}
        - name: lorawan.snr
          value: -2.5
          unit: dB
          attributes: {application: "orchard@ttn", device: soil-08, gateway: church-tower, network: "000013", tenant: ttn}

config: ../ttn.yaml
tests:
  - name: the sample messages
    messages: ../messages/ttn.jsonl
    expect:
      points:
        - {name: lorawan.present, value: 1, type: presence, attributes: {application: orchard@ttn, device: soil-07}}
        - {name: lorawan.payload.moisture, value: 31.5, type: gauge, attributes: {application: orchard@ttn, device: soil-07}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.frames, value: 0, unit: '{frame}', type: total, attributes: {application: orchard@ttn, device: soil-07}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.frequency, value: 8.683e+08, unit: Hz, type: gauge, attributes: {application: orchard@ttn, device: soil-07}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.airtime, value: 0.071936, unit: s, type: gauge, attributes: {application: orchard@ttn, device: soil-07}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.rssi, value: -97, unit: dBm, type: gauge, attributes: {application: orchard@ttn, device: soil-07, gateway: gw-north}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.rssi, value: -113, unit: dBm, type: gauge, attributes: {application: orchard@ttn, device: soil-07, gateway: gw-barn}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.snr, value: 6.25, unit: dB, type: gauge, attributes: {application: orchard@ttn, device: soil-07, gateway: gw-north}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.snr, value: 0, unit: dB, type: gauge, attributes: {application: orchard@ttn, device: soil-07, gateway: gw-barn}, time: '2026-03-14T09:26:40.123456789Z'}
        - {name: lorawan.present, value: 1, type: presence, attributes: {application: orchard@ttn, device: soil-08}}
        - {name: lorawan.payload.moisture, value: 28, type: gauge, attributes: {application: orchard@ttn, device: soil-08}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.frames, value: 812, unit: '{frame}', type: total, attributes: {application: orchard@ttn, device: soil-08}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.frequency, value: 8.671e+08, unit: Hz, type: gauge, attributes: {application: orchard@ttn, device: soil-08}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.rssi, value: -104, unit: dBm, type: gauge, attributes: {application: orchard@ttn, device: soil-08, gateway: church-tower, network: "000013", tenant: ttn}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.rssi, value: -118, unit: dBm, type: gauge, attributes: {application: orchard@ttn, device: soil-08, gateway: B827EBFFFE000002, network: "000013", tenant: ttn}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.rssi, value: -121, unit: dBm, type: gauge, attributes: {application: orchard@ttn, device: soil-08, gateway: packetbroker, network: "000013", tenant: ttn}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.snr, value: -2.5, unit: dB, type: gauge, attributes: {application: orchard@ttn, device: soil-08, gateway: church-tower, network: "000013", tenant: ttn}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.snr, value: -2.5, unit: dB, type: gauge, attributes: {application: orchard@ttn, device: soil-08, gateway: B827EBFFFE000002, network: "000013", tenant: ttn}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.snr, value: -2.5, unit: dB, type: gauge, attributes: {application: orchard@ttn, device: soil-08, gateway: packetbroker, network: "000013", tenant: ttn}, time: '2026-03-14T09:26:41.5Z'}
        - {name: lorawan.present, value: 1, type: presence, attributes: {application: orchard@ttn, device: soil-09}}
        - {name: lorawan.frames, value: 3, unit: '{frame}', type: total, attributes: {application: orchard@ttn, device: soil-09}, time: '2026-03-14T09:26:42Z'}
        - {name: lorawan.frequency, value: 8.681e+08, unit: Hz, type: gauge, attributes: {application: orchard@ttn, device: soil-09}, time: '2026-03-14T09:26:42Z'}
        - {name: lorawan.snr, value: 4, unit: dB, type: gauge, attributes: {application: orchard@ttn, device: soil-09, gateway: gw-north}, time: '2026-03-14T09:26:42Z'}

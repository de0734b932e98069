rule_files: [profile.yaml]
tests:
  - name: an uplink gives its decoded values, and no position
    messages:
      - topic: application/5f0c7a52-1111-4222-8333-000000000001/device/70b3d50000000011/event/up
        payload:
          time: "2026-03-14T09:26:40+00:00"
          deviceInfo: {applicationName: vineyard, deviceName: row-4, devEui: "70b3d50000000011"}
          fCnt: 310
          fPort: 2
          object: {air: {temperature: 11.5}, BatV: "3.61", valve: "ON", level_cm: 88, pulses: 7, serial: "0102", latitude: 49.9}
          rxInfo: [{gatewayId: aa555a0000000001, uplinkId: 912, rssi: -101, location: {latitude: 49.8}}]
          txInfo: {frequency: 868500000}
    expect:
      points:
        - name: chirpstack.payload.air.temperature
          value: 11.5
          unit: Cel
          attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}
        - name: chirpstack.payload.BatV
          value: 3.61
          unit: V
          attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}
        - {name: chirpstack.payload.valve, value: 1, attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}}
        - name: chirpstack.payload.level_cm
          value: 88
          unit: cm
          attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}
        - {name: chirpstack.payload.pulses, value: 7, attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}}
        - name: lorawan.frames
          value: 310
          unit: "{frame}"
          attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}
        - name: lorawan.frequency
          value: 868500000
          unit: Hz
          attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}
        - {name: lorawan.present, value: 1, attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}}
        - name: lorawan.rssi
          value: -101
          unit: dBm
          attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4, gateway: aa555a0000000001}
        - name: lorawan.snr
          value: 0
          unit: dB
          attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4, gateway: aa555a0000000001}
  - name: a device with no codec
    messages:
      - topic: application/5f0c7a52-1111-4222-8333-000000000001/device/70b3d50000000012/event/up
        payload:
          deviceInfo: {applicationName: vineyard, deviceName: row-5}
          data: "AQI="
          object: null
          rxInfo: [{gatewayId: aa555a0000000001, rssi: -88, snr: 7.5}]
          txInfo: {frequency: 868100000}
    expect:
      points:
        - {name: lorawan.frames, value: 0, unit: "{frame}", attributes: {application: vineyard, dev_eui: "70b3d50000000012", device: row-5}}
        - name: lorawan.frequency
          value: 868100000
          unit: Hz
          attributes: {application: vineyard, dev_eui: "70b3d50000000012", device: row-5}
        - {name: lorawan.present, value: 1, attributes: {application: vineyard, dev_eui: "70b3d50000000012", device: row-5}}
        - name: lorawan.rssi
          value: -88
          unit: dBm
          attributes: {application: vineyard, dev_eui: "70b3d50000000012", device: row-5, gateway: aa555a0000000001}
        - name: lorawan.snr
          value: 7.5
          unit: dB
          attributes: {application: vineyard, dev_eui: "70b3d50000000012", device: row-5, gateway: aa555a0000000001}
  - name: a battery's level counts only if the device knows it
    messages:
      - topic: application/5f0c7a52-1111-4222-8333-000000000001/device/70b3d50000000011/event/status
        payload:
          deviceInfo: {applicationName: vineyard, deviceName: row-4}
          margin: 9
          externalPowerSource: false
          batteryLevelUnavailable: false
          batteryLevel: 72.5
      - topic: application/5f0c7a52-1111-4222-8333-000000000001/device/70b3d50000000012/event/status
        payload:
          deviceInfo: {applicationName: vineyard, deviceName: row-5}
          margin: 9
          externalPowerSource: true
          batteryLevelUnavailable: false
          batteryLevel: 0
    expect:
      points:
        - {name: lorawan.battery, value: 72.5, unit: "%", attributes: {application: vineyard, dev_eui: "70b3d50000000011", device: row-4}}
  - name: an uplink of version 3
    messages:
      - topic: application/1/device/0102030405060708/event/up
        payload: {applicationName: farm, deviceName: gate, fCnt: 3, rxInfo: [{gatewayID: roof, rssi: -50, loRaSNR: 7}]}
    expect:
      points:
        - {name: lorawan.frames, value: 3}
        - {name: lorawan.present, value: 1}
        - {name: lorawan.rssi, value: -50}
        - {name: lorawan.snr, value: 7, attributes: {application: farm, dev_eui: "0102030405060708", device: gate, gateway: roof}}

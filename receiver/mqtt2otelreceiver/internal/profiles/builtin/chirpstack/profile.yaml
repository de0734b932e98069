# ChirpStack: decoded uplinks of LoRaWAN devices, their batteries, and how well each gateway heard them.
# Source: github.com/chirpstack/chirpstack, api/proto/integration/integration.proto.
# Base: application
# Signs: +/device/+/event/up
#
# LoRaWAN devices report seldom, so readings are held for hours. Where two keys are read, the second is that of version 3.
lookups:
  # Each device's codec chooses its keys. These are their usual endings, in lower case.
  chirpstack_units:
    temperature: Cel
    humidity: "%"
    moisture: "%"
    volt: V
    batv: V
    co2: ppm
    _v: V
    _mv: mV
    _ma: mA
    _mm: mm
    _cm: cm
    _hpa: hPa
    _kpa: kPa
    _lux: lx
    _ppm: ppm
    _pct: "%"
    _percent: "%"
metrics:
  - name: chirpstack_payloads
    topics: &uplinks ["application/{_application}/device/{dev_eui}/event/up"]
    # ChirpStack can be set to send Protocol Buffers instead.
    decode: &json {format: json, optional: true}
    for_each: 'Leaves(Coalesce([data["object"], {}]), ".")'
    # Codecs often write a decimal number or ON and OFF as text. Other text may be hex.
    where: 'not IsString(element.value["value"]) or IsMatch(element.value["value"], "(?i)^(-?\\d+\\.\\d+|on|off)$")'
    attributes:
      - &application
        key: application
        value: 'Coalesce([data["deviceInfo"]["applicationName"], data["applicationName"]])'
        optional: true
      - &device {key: device, value: 'Coalesce([data["deviceInfo"]["deviceName"], data["deviceName"], captures["dev_eui"]])'}
    items:
      - name_from: 'Concat(["chirpstack.payload", element.value["name"]], ".")'
        unit_from: >-
          Lookup("chirpstack_units",
          Extract(ToLowerCase(item.name), "(temperature|humidity|moisture|\\bvolt|batv|co2|_[a-z]+)$"), "")
        value: 'element.value["value"]'
        # Positions and secrets.
        where: >-
          not IsMatch(element.value["name"], "(?i:itude|gps|gnss|location|coord|password|(^|[._])(lat|lon|lng|long|alt|pin)(?-i:[^a-z]|$))")
        optional: true
        hold: 6h
  - name: chirpstack_uplinks
    topics: *uplinks
    decode: *json
    attributes: [*application, *device]
    items:
      # Older versions leave out fields that are 0.
      - {name: lorawan.frames, unit: "{frame}", type: total, value: 'data["fCnt"]', default: 0, hold: 6h}
      - {name: lorawan.frequency, unit: Hz, value: 'data["txInfo"]["frequency"]', optional: true, hold: 6h}
      - {name: lorawan.present, type: presence, timeout: 6h}
  - name: chirpstack_gateways
    topics: *uplinks
    decode: *json
    for_each: 'data["rxInfo"]'
    attributes:
      - *application
      - *device
      - {key: gateway, value: 'Coalesce([element.value["gatewayId"], element.value["gatewayID"]])'}
    items:
      - {name: lorawan.rssi, unit: dBm, value: 'element.value["rssi"]', optional: true, hold: 6h}
      - {name: lorawan.snr, unit: dB, value: 'Coalesce([element.value["snr"], element.value["loRaSNR"]])', default: 0, hold: 6h}
  # By default, the network asks a device for its status once a day.
  - name: chirpstack_status
    topics: ["application/{_application}/device/{dev_eui}/event/status"]
    decode: *json
    where: 'data["batteryLevelUnavailable"] != true and data["externalPowerSource"] != true'
    attributes: [*application, *device]
    items:
      - {name: lorawan.battery, unit: "%", value: 'data["batteryLevel"]', optional: true, hold: 48h}

# Tasmota plugs, meters, relays and sensors.
# Source: github.com/arendst/Tasmota, xdrv_03_energy.ino.
# Base: tele
# Signs: +/SENSOR
#
# Points have the arrival time, because Tasmota's own is local time with no zone.
# Readings are held for 20 minutes, which is four reports at the default TelePeriod.
lookups:
  # A key with no name here keeps its own, in snake case.
  tasmota_energy:
    Total: {name: tasmota.energy, unit: kWh, type: total}
    ExportActive: {name: tasmota.energy.exported, unit: kWh, type: total}
    ImportActive: {name: tasmota.energy.imported, unit: kWh, type: total}
    Today: {name: tasmota.energy.today, unit: kWh}
    Yesterday: {name: tasmota.energy.yesterday, unit: kWh}
    Factor: {name: tasmota.power_factor}
    Power: {unit: W}
    ApparentPower: {unit: VA}
    ReactivePower: {unit: var}
    Voltage: {unit: V}
    Current: {unit: A}
    Frequency: {unit: Hz}
  tasmota_sensors:
    Temperature: {unit: Cel}
    DewPoint: {unit: Cel}
    Humidity: {unit: "%"}
    Moisture: {unit: "%"}
    Battery: {unit: "%"}
    Pressure: {unit: hPa}
    SeaPressure: {unit: hPa}
    Illuminance: {unit: lx}
    Power: {unit: W}
    Voltage: {unit: V}
    Current: {unit: A}
    Frequency: {unit: Hz}
    CarbonDioxide: {name: tasmota.sensor.co2, unit: ppm}
    eCO2: {name: tasmota.sensor.eco2, unit: ppm}
    TVOC: {name: tasmota.sensor.tvoc, unit: ppb}
    PM1: {name: tasmota.sensor.pm1, unit: ug/m3}
    PM2.5: {name: tasmota.sensor.pm25, unit: ug/m3}
    PM10: {name: tasmota.sensor.pm10, unit: ug/m3}
  tasmota_hectopascals: {mmHg: 1.33322, inHg: 33.8639}
metrics:
  # A meter with several phases or channels may send any reading as a list. Each entry gets the attribute phase, from 1.
  - name: tasmota_energy
    topics: ["tele/{device}/SENSOR"]
    for_each: ['data["ENERGY"]', 'element.value']
    # Period is the energy since the last report, and the lists of tariffs are not by phase.
    where: 'not IsMatch(parent.key, "^Period$|Tariff$|Time$")'
    attributes:
      - {key: phase, value: 'If(IsList(parent.value), element.key + 1, nil)'}
    items:
      - name_from: 'Concat(["tasmota", Recase(parent.key, "snake")], ".")'
        metric_from: 'Lookup("tasmota_energy", parent.key)'
        optional: true
        hold: 20m
  # Every other member of the payload that is a map is a sensor, such as DS18B20-1.
  - name: tasmota_sensors
    topics: ["tele/{device}/SENSOR"]
    for_each: ['Omit(data, ["ENERGY", "GPS", "PN532", "RDM6300", "RC522", "Wiegand"])', 'element.value']
    where: 'IsMap(parent.value) and not IsString(element.value) and not IsMatch(element.key, "(?i)^(id|lat|lon|lng)$|itude$")'
    attributes:
      - {key: sensor, value: 'parent.key'}
    items:
      - name_from: 'Concat(["tasmota.sensor", Recase(element.key, "snake")], ".")'
        metric_from: 'Lookup("tasmota_sensors", element.key)'
        optional: true
        hold: 20m
        overrides:
          - where: 'Lookup("tasmota_sensors", element.key)["unit"] == "Cel" and data["TempUnit"] == "F"'
            value: 'Round((item.value - 32) / 1.8, 2)'
          - where: 'Lookup("tasmota_sensors", element.key)["unit"] == "hPa" and data["PressureUnit"] != nil'
            value: 'Round(item.value * Lookup("tasmota_hectopascals", data["PressureUnit"], 1.0), 2)'
          - {where: 'parent.key == "COUNTER"', type: total}
  # A lone relay is POWER. Several are POWER1, POWER2 and so on, and get the attribute relay.
  - name: tasmota_relays
    topics: ["tele/{device}/STATE"]
    for_each: 'data'
    where: 'IsMatch(element.key, "^POWER\\d*$")'
    attributes:
      - {key: relay, value: 'Number(Extract(element.key, "\\d+"))'}
    items:
      - {name: tasmota.relay.on, hold: 20m}
  - name: tasmota_state
    topics: ["tele/{device}/STATE"]
    items:
      - {name: tasmota.uptime, unit: s, value: 'data["UptimeSec"]', optional: true, hold: 20m}
      - {name: tasmota.wifi.quality, unit: "%", value: 'data["Wifi"]["RSSI"]', optional: true, hold: 20m}
      - {name: tasmota.wifi.signal, unit: dBm, value: 'data["Wifi"]["Signal"]', optional: true, hold: 20m}
      # Adding 0 starts the series before the first disconnect, so that a scrape sees it rise.
      - {name: tasmota.disconnects, unit: "{disconnect}", type: counter, value: 0, hold: 720h}
  - name: tasmota_availability
    topics: ["tele/{device}/LWT"]
    decode: {format: text}
    items:
      - {name: device.online, type: availability}
      - {name: tasmota.online, hold: 720h}
      - {name: tasmota.disconnects, unit: "{disconnect}", type: counter, where: 'data == "Offline"', hold: 720h}
  - name: tasmota_presence
    topics: ["tele/{device}/STATE", "tele/{device}/SENSOR"]
    items:
      - {name: tasmota.present, type: presence, timeout: 20m}

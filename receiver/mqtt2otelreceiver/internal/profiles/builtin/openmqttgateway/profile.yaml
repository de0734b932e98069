# OpenMQTTGateway and Theengs: Bluetooth sensors, and the gateway's own health.
# Source: github.com/1technophile/OpenMQTTGateway, and the properties of github.com/theengs/decoder.
# Base: home
# Signs: +/BTtoMQTT/+ +/SYStoMQTT
lookups:
  # Other keys keep their own name.
  openmqttgateway_names:
    tempc: temperature
    hum: humidity
    batt: battery
    volt: voltage
    pres: pressure
    lux: illuminance
    moi: moisture
    fer: conductivity
  # A key with a number at its end, such as tempc2, has the unit of its stem.
  openmqttgateway_units:
    tempc: Cel
    hum: "%"
    batt: "%"
    volt: V
    pres: hPa
    lux: lx
    moi: "%"
    fer: uS/cm
    co: ppm
    pm: ug/m3
    lvl_cm: cm
    rssi: dBm
metrics:
  - name: openmqttgateway_sensors
    topics: ["home/{gateway}/BTtoMQTT/{device}"]
    decode: {format: json, optional: true}
    # Passing phones have an id and no model. Old gateways send decoded values in a message with neither.
    # Beacons, trackers, watches and tyre sensors tell where a person or car is.
    where: >-
      (data["model"] != nil or data["id"] == nil)
      and not ContainsValue(["BCON", "BODY", "RMAC", "TIRE", "TRACK", "UNIQ"], Coalesce([data["type"], ""]))
      and not ContainsValue(["IBEACON", "GAEN", "MS-CDP"], Coalesce([data["model_id"], ""]))
    for_each: 'data'
    items:
      - name_from: 'Concat(["openmqttgateway", Lookup("openmqttgateway_names", element.key, element.key)], ".")'
        unit_from: 'Lookup("openmqttgateway_units", Extract(element.key, "^\\D*"), "")'
        # Text counts as a number only under a known key, since other text may be hex.
        where: >-
          not IsMatch(element.key, "^(tempf.*|mac_type|adv_type|distance|txpower|packet.*|unixtime|cidc|acts|cont|track|prmac|encr)$")
          and (not IsString(element.value) or Lookup("openmqttgateway_units", element.key) != nil)
        optional: true
        hold: 2h
  - name: openmqttgateway_system
    topics: ["home/{device}/SYStoMQTT"]
    items:
      - {name: openmqttgateway.uptime, unit: s, value: 'data["uptime"]', optional: true, hold: 20m}
      - {name: openmqttgateway.memory.free, unit: By, value: 'Coalesce([data["freemem"], data["freeMem"]])', optional: true, hold: 20m}
      - {name: openmqttgateway.wifi.signal, unit: dBm, value: 'data["rssi"]', optional: true, hold: 20m}
  - name: openmqttgateway_availability
    topics: ["home/{device}/LWT"]
    decode: {format: regex, pattern: '^(?P<state>online|offline)$', optional: true}
    items:
      - {name: device.online, type: availability, value: 'data["state"]'}

# A Victron GX device (Venus OS): batteries, solar chargers, inverters, tanks, the grid and consumption.
# Source: github.com/victronenergy/dbus-flashmq, and attributes.csv of github.com/victronenergy/dbus_modbustcp.
# Base: N
# Signs: +/system/0/Dc/Battery/Soc
#
# The GX device publishes only for 60 seconds after a keep-alive, and the receiver never publishes.
# So keep this running beside the Collector, with your VRM portal ID:
#   while sleep 30; do mosquitto_pub -h venus.local -t R/PORTAL_ID/keepalive -n; done
#
# A payload is {"value": 936}. The value is null while it is unknown, and the payload is empty when a device has gone.
# Both end the series.
lookups:
  # By the last word of a metric's name.
  victron_units:
    power: W
    p: W
    voltage: V
    v: V
    batteryvoltage: V
    mincellvoltage: V
    maxcellvoltage: V
    current: A
    i: A
    frequency: Hz
    f: Hz
    soc: "%"
    soh: "%"
    level: "%"
    humidity: "%"
    temperature: Cel
    mincelltemperature: Cel
    maxcelltemperature: Cel
    consumedamphours: Ah
    timetogo: s
    pressure: hPa
    co2: ppm
  victron_states:
    "0": "off"
    "1": low_power
    "2": fault
    "3": bulk
    "4": absorption
    "5": float
    "6": storage
    "7": equalize
    "8": passthru
    "9": inverting
    "10": power_assist
    "11": power_supply
    "252": external_control
metrics:
  # The first entry that fits a topic counts. The last takes all other paths, which give their own name.
  # The attribute is device_instance, because Prometheus has its own use for the label instance.
  - name: victron_values
    topics:
      - {filter: "N/{portal}/system/0/Dc/Battery/Soc", vars: {name: system.battery.soc}}
      - {filter: "N/{portal}/system/0/Dc/Battery/Power", vars: {name: system.battery.power}}
      - {filter: "N/{portal}/system/0/Dc/Battery/Voltage", vars: {name: system.battery.voltage}}
      - {filter: "N/{portal}/system/0/Dc/Battery/Current", vars: {name: system.battery.current}}
      - {filter: "N/{portal}/system/0/Dc/Pv/Power", vars: {name: system.pv.power}}
      - {filter: "N/{portal}/system/0/Ac/Grid/{phase}/Power", vars: {name: system.grid.power}}
      - {filter: "N/{portal}/system/0/Ac/Consumption/{phase}/Power", vars: {name: system.consumption.power}}
      - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Power", vars: {name: battery.power}}
      - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Voltage", vars: {name: battery.voltage}}
      - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Current", vars: {name: battery.current}}
      - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Temperature", vars: {name: battery.temperature}}
      - {filter: "N/{portal}/battery/{device_instance}/History/ChargedEnergy", vars: {name: battery.energy.charged}}
      - {filter: "N/{portal}/battery/{device_instance}/History/DischargedEnergy", vars: {name: battery.energy.discharged}}
      - {filter: "N/{portal}/solarcharger/{device_instance}/Yield/Power", vars: {name: solarcharger.power}}
      - {filter: "N/{portal}/solarcharger/{device_instance}/Yield/User", vars: {name: solarcharger.energy}}
      - {filter: "N/{portal}/solarcharger/{device_instance}/Pv/V", vars: {name: solarcharger.pv.voltage}}
      - {filter: "N/{portal}/pvinverter/{device_instance}/Ac/Power", vars: {name: pvinverter.power}}
      - {filter: "N/{portal}/grid/{device_instance}/Ac/{phase}/Power", vars: {name: grid.power}}
      - {filter: "N/{portal}/grid/{device_instance}/Ac/Energy/Forward", vars: {name: grid.energy.imported}}
      - {filter: "N/{portal}/grid/{device_instance}/Ac/Energy/Reverse", vars: {name: grid.energy.exported}}
      - "N/{portal}/{_service}/{device_instance}/{_path...}"
    # Settings, identities, positions, history, and what the rules below read.
    where: >-
      vars["name"] != nil or not (
      IsMatch(captures["_service"], "^(settings|platform|logger|gps|modem|fronius|adc|ble|heartbeat|full_publish_completed)$")
      or IsMatch(captures["_path"], "^(|State)$|^(Alarms|Debug|Devices|Errors|History|Interfaces|Mgmt|MicroGrid|Settings)/")
      or IsMatch(captures["_path"], "(Id|Instance|Serial|Version|Name|itude)$"))
    attributes: &device
      - {key: device, value: 'captures["portal"]'}
    items:
      - name_from: >-
          Concat(["victron", Coalesce([
          vars["name"],
          ToLowerCase(Concat([captures["_service"], Replace(captures["_path"], "/", ".")], "."))])], ".")
        unit_from: 'Lookup("victron_units", Extract(item.name, "[^.]*$"), "")'
        value: 'data["value"]'
        optional: true
        hold: 20m
        overrides:
          - {where: 'IsString(data["value"])', drop: true}
          - {where: 'IsMatch(item.name, "\\.energy(\\.|$)|\\.yield\\.system$")', type: total, unit: kWh}
  - name: victron_states
    topics: ["N/{portal}/{_service}/{device_instance}/State"]
    # Other services give the numbers other meanings.
    where: 'ContainsValue(["solarcharger", "vebus", "inverter", "multi", "charger"], captures["_service"])'
    attributes: *device
    items:
      - name_from: 'Concat(["victron", captures["_service"], "state"], ".")'
        type: state
        states: ["off", low_power, fault, bulk, absorption, float, storage, equalize, passthru, inverting, power_assist,
                 power_supply, external_control, other]
        value: 'Lookup("victron_states", data["value"], "other")'
        hold: 20m
  # An alarm is a level and has no unit, even if it is named HighTemperature.
  - name: victron_alarms
    topics: ["N/{portal}/{service}/{device_instance}/Alarms/{alarm...}"]
    attributes: *device
    items:
      - {name: victron.alarm, description: "0 is OK, 1 is a warning and 2 is an alarm.", value: 'data["value"]', optional: true, hold: 20m}
  # The heartbeat stops when the keep-alives do.
  - name: victron_heartbeat
    topics: ["N/{portal}/heartbeat"]
    attributes: *device
    items:
      - {name: victron.present, type: presence, timeout: 2m}

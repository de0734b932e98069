# A Victron GX device (Venus OS): batteries, solar chargers, inverters, the grid and consumption.
#   mqtt2otel try --config examples/victron.yaml --messages examples/messages/victron.jsonl
#
# The GX device publishes only for 60 seconds after a keep-alive, and the receiver never publishes.
# So keep this running beside the Collector, with your VRM portal ID. Each keep-alive also makes
# the device send the values that have not changed.
#   while sleep 30; do mosquitto_pub -h venus.local -t R/PORTAL_ID/keepalive -n; done

receivers:
  mqtt2otel/victron:
    # The GX device is a broker itself. Set VICTRON_ENDPOINT to it, such as tcp://venus.local:1883.
    endpoint: ${env:VICTRON_ENDPOINT:-${env:MQTT_ENDPOINT:-tcp://localhost:1883}}
    lookups:
      charger_states:
        - {from: "0", to: "off"}
        - {from: "1", to: low_power}
        - {from: "2", to: fault}
        - {from: "3", to: bulk}
        - {from: "4", to: absorption}
        - {from: "5", to: float}
        - {from: "6", to: storage}
        - {from: "7", to: equalize}
        - {from: "8", to: passthru}
        - {from: "9", to: inverting}
        - {from: "10", to: power_assist}
        - {from: "11", to: power_supply}
        - {from: "252", to: external_control}
    # A payload is {"value": 936}. The value is null while it is unknown, and the payload is
    # empty when a device has gone. Both end the series.
    metrics:
      - name: system
        topics:
          - {filter: "N/{portal}/system/0/Dc/Battery/Soc", vars: {name: battery.soc, unit: "%"}}
          - {filter: "N/{portal}/system/0/Dc/Battery/Power", vars: {name: battery.power, unit: W}}
          - {filter: "N/{portal}/system/0/Dc/Battery/Voltage", vars: {name: battery.voltage, unit: V}}
          - {filter: "N/{portal}/system/0/Dc/Battery/Current", vars: {name: battery.current, unit: A}}
          - {filter: "N/{portal}/system/0/Dc/Pv/Power", vars: {name: pv.power, unit: W}}
          - {filter: "N/{portal}/system/0/Ac/Grid/{phase}/Power", vars: {name: grid.power, unit: W}}
          - {filter: "N/{portal}/system/0/Ac/Consumption/{phase}/Power", vars: {name: consumption.power, unit: W}}
        items:
          - {name_from: 'Concat(["victron.system", vars["name"]], ".")', unit_from: 'vars["unit"]', value: 'data["value"]', hold: 20m}
      # The attribute is device_instance, because Prometheus has its own use for the label instance.
      - name: devices
        topics:
          - {filter: "N/{portal}/battery/{device_instance}/Soc", vars: {name: battery.soc, unit: "%"}}
          - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Power", vars: {name: battery.power, unit: W}}
          - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Voltage", vars: {name: battery.voltage, unit: V}}
          - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Current", vars: {name: battery.current, unit: A}}
          - {filter: "N/{portal}/battery/{device_instance}/Dc/0/Temperature", vars: {name: battery.temperature, unit: Cel}}
          - {filter: "N/{portal}/solarcharger/{device_instance}/Yield/Power", vars: {name: solarcharger.power, unit: W}}
          - {filter: "N/{portal}/solarcharger/{device_instance}/Pv/V", vars: {name: solarcharger.pv.voltage, unit: V}}
          - {filter: "N/{portal}/pvinverter/{device_instance}/Ac/Power", vars: {name: pvinverter.power, unit: W}}
          - {filter: "N/{portal}/grid/{device_instance}/Ac/{phase}/Power", vars: {name: grid.power, unit: W}}
          - {filter: "N/{portal}/tank/{device_instance}/Level", vars: {name: tank.level, unit: "%"}}
        items:
          - {name_from: 'Concat(["victron", vars["name"]], ".")', unit_from: 'vars["unit"]', value: 'data["value"]', hold: 20m}
      - name: energy
        topics:
          - {filter: "N/{portal}/solarcharger/{device_instance}/Yield/User", vars: {name: solarcharger.energy}}
          - {filter: "N/{portal}/battery/{device_instance}/History/ChargedEnergy", vars: {name: battery.energy.charged}}
          - {filter: "N/{portal}/battery/{device_instance}/History/DischargedEnergy", vars: {name: battery.energy.discharged}}
          - {filter: "N/{portal}/grid/{device_instance}/Ac/Energy/Forward", vars: {name: grid.energy.imported}}
          - {filter: "N/{portal}/grid/{device_instance}/Ac/Energy/Reverse", vars: {name: grid.energy.exported}}
        items:
          - {name_from: 'Concat(["victron", vars["name"]], ".")', unit: kWh, type: total, value: 'data["value"]', hold: 20m}
      - name: states
        topics:
          - {filter: "N/{portal}/solarcharger/{device_instance}/State", vars: {name: solarcharger.state}}
          - {filter: "N/{portal}/vebus/{device_instance}/State", vars: {name: vebus.state}}
        items:
          - name_from: 'Concat(["victron", vars["name"]], ".")'
            type: state
            states: ["off", low_power, fault, bulk, absorption, float, storage, equalize, passthru, inverting, power_assist,
                     power_supply, external_control, other]
            value: 'Lookup("charger_states", data["value"], "other")'
            hold: 20m
      # An alarm is a level and has no unit, even if it is named HighTemperature.
      - name: alarms
        topics: ["N/{portal}/{service}/{device_instance}/Alarms/{alarm...}"]
        items:
          - {name: victron.alarm, description: "0 is OK, 1 is a warning and 2 is an alarm.", value: 'data["value"]', hold: 20m}
      # The heartbeat stops when the keep-alives do.
      - name: heartbeat
        topics: ["N/{portal}/heartbeat"]
        items:
          - {name: victron.present, type: presence, timeout: 2m}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/victron: {receivers: [mqtt2otel/victron], exporters: [otlp_grpc]}

# ESPHome nodes: sensors, binary sensors, switches, availability and the debug log.
# Source: github.com/esphome/esphome, components/mqtt.
#
# The topics start with the node's own name, so there is no base. They do not tell a sensor's unit: discovery does.
lookups:
  esphome_units:
    temperature: Cel
    humidity: "%"
    pressure: hPa
    co2: ppm
    wifi_signal: dBm
metrics:
  - name: esphome_sensors
    topics: ["{node}/sensor/{_name}/state"]
    # Other families have topics of these shapes below their own first level.
    where: &is_node 'not IsMatch(captures["node"], "^(homeassistant|ems-esp|evcc|frigate|wmbusmeters|zigbee2mqtt|zwave)$")'
    decode: {format: text}
    attributes: &device
      - {key: device, value: 'captures["node"]'}
    items:
      - name_from: &name 'Concat(["esphome", captures["_name"]], ".")'
        unit_from: &unit 'Lookup("esphome_units", captures["_name"], "")'
        # Positions and secrets.
        where: &is_public 'not IsMatch(captures["_name"], "itude|password|secret|token|(^|[_-])(lat|lon|lng|pin|key|psk|code)($|[_-])")'
        # Text sensors publish under sensor/ too.
        optional: true
        hold: 20m
  # These are sent only on a change.
  - name: esphome_states
    topics: ["{node}/binary_sensor/{_name}/state", "{node}/switch/{_name}/state"]
    where: *is_node
    decode: {format: text}
    attributes: *device
    items:
      - {name_from: *name, unit_from: *unit, where: *is_public, optional: true, hold: 720h}
  - name: esphome_availability
    topics: ["{node}/status"]
    where: *is_node
    decode: {format: regex, pattern: '^(?P<state>online|offline)$', optional: true}
    attributes: *device
    items:
      - {name: device.online, type: availability, value: 'data["state"]'}
      - {name: esphome.online, value: 'data["state"]', hold: 720h}
logs:
  - name: esphome_debug
    topics: ["{node}/debug"]
    where: *is_node
    decode:
      format: regex
      # A line is "[W][dht:060]: text" or "[W][dht:060][thread]: text". Colour codes surround the line and the thread.
      pattern: '\[(?P<level>[EWICDV])V?\]\[(?P<component>[^:\]]+)[^\]]*\](?:\x1b\[[\d;]*m|\[(?P<thread>[^\]]*)\])*: (?P<text>[^\x1b]*)'
      optional: true
    body: 'data["text"]'
    # C marks a line of the config dump.
    severity: 'Replace(data["level"], "C", "I")'
    min_severity: info
    attributes:
      - {key: device, value: 'captures["node"]'}
      - {key: component, value: 'data["component"]'}
      - {key: thread, value: 'If(Compare(data["thread"], "==", ""), nil, data["thread"])', optional: true}

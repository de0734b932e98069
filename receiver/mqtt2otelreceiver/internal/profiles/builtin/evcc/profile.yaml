# evcc: a site's grid, solar power and batteries, and its charge points for cars.
# Source: github.com/evcc-io/evcc, server/mqtt.go and core/keys.
# Base: evcc
# Signs: site/pvPower loadpoints/+/chargePower
lookups:
  # By the last word of a metric's name. Energy is not among them, since some is in Wh and some in kWh.
  evcc_units:
    power: W
    powers: W
    current: A
    currents: A
    voltages: V
    soc: "%"
    capacity: kWh
    range: km
    odometer: km
    duration: s
    percentage: "%"
  evcc_totals:
    evcc.site.grid_energy: {unit: kWh, type: total}
    evcc.site.grid_return_energy: {unit: kWh, type: total}
    evcc.meter.energy: {unit: kWh, type: total}
    evcc.meter.return_energy: {unit: kWh, type: total}
    evcc.loadpoint.charge_total_import: {unit: kWh, type: total}
    # These start from 0 with each session.
    evcc.loadpoint.charged_energy: {unit: Wh, type: total}
    evcc.loadpoint.session_energy: {unit: Wh, type: total}
metrics:
  # Newer versions send grid/power where older ones send gridPower. Both give one name.
  - name: evcc_values
    topics:
      - {filter: "evcc/site/grid/{_key}", vars: {prefix: evcc.site.grid_}}
      - {filter: "evcc/site/battery/{_key}", vars: {prefix: evcc.site.battery_}}
      - {filter: "evcc/site/{_key}", vars: {prefix: evcc.site.}}
      - {filter: "evcc/loadpoints/{loadpoint}/{_key}", vars: {prefix: evcc.loadpoint.}}
    # Times, names and secrets; the lengths of lists; and the sums of phases, which have a rule of their own.
    where: &is_reading >-
      not IsMatch(captures["_key"], "(?i)(time|start|end|updated|name|title|identity|version|token|password|key|pin|itude)$")
      and not IsMatch(captures["_key"], "^(\\d+|pv|battery|aux|ext|consumers|devices|plan)$|(?i:currents|voltages|powers)$")
    # This skips words, of which one may be "off".
    decode: &json {format: json, optional: true}
    attributes: &device
      - {key: device, literal: evcc}
    items: &reading
      - name_from: 'Concat([vars["prefix"], Recase(captures["_key"], "snake")], "")'
        unit_from: 'Lookup("evcc_units", Extract(item.name, "[^._]*$"), "")'
        metric_from: 'Lookup("evcc_totals", item.name)'
        optional: true
        # Some values are sent only on a change.
        hold: 24h
  - name: evcc_meters
    topics:
      - {filter: "evcc/site/pv/{meter}/{_key}", vars: {prefix: evcc.meter., kind: pv}}
      - {filter: "evcc/site/aux/{meter}/{_key}", vars: {prefix: evcc.meter., kind: aux}}
      - {filter: "evcc/site/ext/{meter}/{_key}", vars: {prefix: evcc.meter., kind: ext}}
      - {filter: "evcc/site/consumers/{meter}/{_key}", vars: {prefix: evcc.meter., kind: consumer}}
      - {filter: "evcc/site/battery/{meter}/{_key}", vars: {prefix: evcc.meter., kind: battery}}
      - {filter: "evcc/site/battery/devices/{meter}/{_key}", vars: {prefix: evcc.meter., kind: battery}}
    where: *is_reading
    decode: *json
    attributes:
      - {key: device, literal: evcc}
      - {key: kind, value: 'vars["kind"]'}
    items: *reading
  - name: evcc_phases
    topics:
      - {filter: "evcc/site/grid/{_key}/{phase}", vars: {prefix: evcc.site.grid_}}
      - {filter: "evcc/loadpoints/{loadpoint}/{_key}/{phase}", vars: {prefix: evcc.loadpoint.}}
    where: 'IsMatch(captures["phase"], "^l[123]$")'
    decode: *json
    attributes: *device
    items: *reading
  - name: evcc_modes
    topics: ["evcc/loadpoints/{loadpoint}/mode"]
    decode: {format: text}
    attributes: *device
    items:
      - {name: evcc.loadpoint.mode, type: state, states: ["off", now, minpv, pv], hold: 24h}
  - name: evcc_statistics
    topics: ["evcc/site/statistics/total/{_key}"]
    decode: *json
    attributes: *device
    items:
      - {name: evcc.charged.energy, unit: kWh, type: total, where: 'captures["_key"] == "chargedKWh"', hold: 24h}
      - {name: evcc.charged.solar_share, unit: "%", where: 'captures["_key"] == "solarPercentage"', hold: 24h}
  - name: evcc_availability
    topics: ["evcc/status"]
    decode: {format: text}
    attributes: *device
    items:
      - {name: device.online, type: availability}

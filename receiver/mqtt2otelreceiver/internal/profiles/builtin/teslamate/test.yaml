rule_files: [profile.yaml]
tests:
  - name: a car that charges
    messages:
      - {topic: teslamate/cars/2/battery_level, payload: "54"}
      - {topic: teslamate/cars/2/charger_power, payload: "11"}
      - {topic: teslamate/cars/2/charge_energy_added, payload: "12.75"}
      - {topic: teslamate/cars/2/odometer, payload: "40210.5"}
      - {topic: teslamate/cars/2/plugged_in, payload: "true"}
      - {topic: teslamate/cars/2/center_display_state, payload: "0"}
      - {topic: teslamate/cars/2/state, payload: charging}
    expect:
      points:
        - {name: teslamate.battery, value: 54, unit: "%", attributes: {device: car-2}}
        - {name: teslamate.charger_power, value: 11, unit: kW, attributes: {device: car-2}}
        - {name: teslamate.charge_energy_added, value: 12.75, unit: kWh, attributes: {device: car-2}}
        - {name: teslamate.odometer, value: 40210.5, unit: km, attributes: {device: car-2}}
        - {name: teslamate.plugged_in, value: 1, attributes: {device: car-2}}
        - {name: teslamate.center_display_state, value: 0, attributes: {device: car-2}}
        - {name: teslamate.state, value: 0, attributes: {device: car-2, state: online}}
        - {name: teslamate.state, value: 0, attributes: {device: car-2, state: offline}}
        - {name: teslamate.state, value: 0, attributes: {device: car-2, state: asleep}}
        - {name: teslamate.state, value: 0, attributes: {device: car-2, state: suspended}}
        - {name: teslamate.state, value: 0, attributes: {device: car-2, state: driving}}
        - {name: teslamate.state, value: 1, attributes: {device: car-2, state: charging}}
        - {name: teslamate.state, value: 0, attributes: {device: car-2, state: updating}}
  - name: positions and identities are left out
    messages:
      - {topic: teslamate/cars/2/latitude, payload: "48.1"}
      - {topic: teslamate/cars/2/location, payload: {latitude: 48.1, longitude: 11.5}}
      - {topic: teslamate/cars/2/active_route_longitude, payload: "11.6"}
      - {topic: teslamate/cars/2/elevation, payload: "520"}
      - {topic: teslamate/cars/2/model, payload: "3"}
      - {topic: teslamate/cars/2/trim_badging, payload: "74"}
    expect:
      points: []

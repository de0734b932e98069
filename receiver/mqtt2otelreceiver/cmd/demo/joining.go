package main

// joiningRound is the one in which the leak sensor is switched on.
const joiningRound = 1

const leakAnnouncement = `{"device_class": "moisture", "state_topic": "leak-7/state", "value_template": "{{ value_json.water_leak }}",
	"payload_on": true, "payload_off": false, "device": {"identifiers": ["leak-7"], "name": "Cellar drain", "model": "Leak sensor"}}`

// leakSensorMessages are those of a device that no rule knows. It announces itself for Home Assistant, and then reports.
func leakSensorMessages(round int) []publication {
	state := publication{"leak-7/state", `{"water_leak": false}`}
	switch {
	case round < joiningRound:
		return nil
	case round == joiningRound:
		return []publication{{"homeassistant/binary_sensor/leak-7/water_leak/config", leakAnnouncement}, state}
	case round%4 == 0:
		state.payload = `{"water_leak": true}`
	}
	return []publication{state}
}

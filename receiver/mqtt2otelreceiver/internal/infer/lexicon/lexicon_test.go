package lexicon

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSplit(t *testing.T) {
	for name, want := range map[string]string{
		"supplyTempF": "supply_temp_f", "yieldtotal": "yield_total", "powerkW": "power_kw", "PM2.5": "pm25", "temp2": "temp_2",
		"flowtemp": "flow_temp", "gatewayID": "gateway_id", "load%": "load_pct", "restarts": "restarts", "": "",
	} {
		assert.Equal(t, want, Split(name).String(), name)
	}
}

func TestCutUnit(t *testing.T) {
	for name, want := range map[string]string{
		"temp_c": "temp Cel", "grade_c": "grade_c ", "wind_ms": "wind m/s", "latency_ms": "latency ms", "poe_mW": "poe mW",
		"energy_kwh_total": "energy_total kWh", "TempC_SHT": "temp_sht Cel", "pulses_per_kwh": "pulses_per_kwh ", "v": "v ",
	} {
		rest, code := Split(name).CutUnit(nil)
		assert.Equal(t, want, rest.String()+" "+code, name)
	}
}

func TestOfKey(t *testing.T) {
	for want, names := range map[Noise]string{
		"":        "hw_temp uv_index startup_count lat_ms long_press_count position x grid",
		Position:  "lat Longitude latitude_i gps_alt lon_deg",
		ID:        "deviceId mac fPort",
		Sequence:  "seq msg_no",
		Version:   "fw apiVersion",
		Timestamp: "ts time",
		Setting:   "report_interval target_temp max_power",
	} {
		for name := range strings.FieldsSeq(names) {
			assert.Equal(t, want, Split(name).OfKey(nil, Range{Min: 5, Max: 5}), name)
		}
	}
}

func TestOnlyANameMakesARisingNumberATotal(t *testing.T) {
	rising := Range{Min: 100, Max: 300, Rose: true}
	for name, want := range map[string]bool{
		"energy": true, "part_count": true, "rx_errors": true, "power_cycles": true,
		"total_power": false, "p_total": false, "pv_production": false, "consumption": false, "energy_today": false, "widgets": false,
	} {
		assert.Equal(t, want, Split(name).IsTotal("", rising), name)
	}
	assert.True(t, Split("consumption").IsTotal("m3", rising))
	assert.False(t, Split("energy").IsTotal("kWh", Range{Min: 1, Max: 2, Fell: true}))
}

func TestAnAlarmHasNoUnit(t *testing.T) {
	assert.Equal(t, "V", Split("Voltage").UsualUnit(Range{Min: 2, Max: 2}))
	assert.Empty(t, Split("Alarms/HighVoltage").UsualUnit(Range{Min: 2, Max: 2}))
}

func TestIsSecret(t *testing.T) {
	for name, want := range map[string]bool{
		"apiKey": true, "wifipass": true, "doorCode": true, "pin2": true, "accesstoken": true,
		"pass_count": false, "key_cabinet": false, "bypass": false, "error_code": false,
	} {
		assert.Equal(t, want, Split(name).IsSecret(), name)
	}
}

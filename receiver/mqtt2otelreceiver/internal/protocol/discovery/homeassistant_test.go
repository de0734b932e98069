package discovery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
)

func TestWhatEachEntityGives(t *testing.T) {
	const ids = "{n,n,x}"
	for _, c := range []struct{ component, settings, payload, want string }{
		{"sensor", `"dev_cla":"temperature","unit_of_meas":"°F"`, "212", "sensor.temperature Cel " + ids + " 100"},
		{"sensor", `"dev_cla":"voltage","unit_of_meas":"mV","val_tpl":"{{value_json.v}}"`, `{"v":"3100"}`, "sensor.voltage V " + ids + " 3.1"},
		{"sensor", `"dev_cla":"atmospheric_pressure","unit_of_meas":"kPa"`, "101.3", "sensor.atmospheric_pressure hPa " + ids + " 1013"},
		{"sensor", `"dev_cla":"energy","unit_of_meas":"Wh","stat_cla":"total_increasing"`, "1500", "sensor.energy kWh total " + ids + " 1.5"},
		{"sensor", `"dev_cla":"energy","unit_of_meas":"kWh","stat_cla":"total"`, "-2", "sensor.energy.sum kWh sum " + ids + " -2"},
		{"sensor", `"dev_cla":"energy","unit_of_meas":"kWh"`, "2", "sensor.energy.gauge kWh " + ids + " 2"},
		{"sensor", `"dev_cla":"illuminance","unit_of_meas":"%"`, "2", "sensor.illuminance.percent % " + ids + " 2"},
		{"sensor", `"dev_cla":"Energy","unit_of_meas":"Wh","stat_cla":"TOTAL_INCREASING"`, "1500", "sensor.energy kWh total " + ids + " 1.5"},
		{"sensor", `"dev_cla":"None"`, "2", "sensor.x " + ids + " 2"},
		{"sensor", `"dev_cla":"power"`, "2", "sensor.power.unitless " + ids + " 2"},
		{"sensor", `"dev_cla":"pm25","unit_of_meas":"µg/m³"`, "2", "sensor.pm25 ug/m3 " + ids + " 2"},
		{
			"sensor", `"unit_of_meas":"µA","val_tpl":"{{value_json.a['Leak Now'].value}}"`,
			`{"a":{"Leak Now":{"value":4}}}`, "sensor.leak_now.uA uA " + ids + " 4",
		},
		{"sensor", `"en":false,"ent_cat":"diagnostic"`, "7", "sensor.x " + ids + " 7"},
		{"sensor", `"name":"Version","val_tpl":"{{value_json.sw}}"`, `{"sw":"1.2"}`, ""},
		{"sensor", `"name":"Mode"`, "eco", ""},
		{"sensor", `"dev_cla":"timestamp"`, "1773480400", ""},
		{"sensor", `"unit_of_meas":"W"`, "nan", ""},
		{"sensor", `"dev_cla":"enum","ops":["a","b"]`, "b", "sensor.x.state {n,n,x,a} 0|sensor.x.state {n,n,x,b} 1"},
		{"sensor", `"dev_cla":"enum","ops":["a","b"]`, "B", ""},
		{"select", `"options":[1,"none"]`, "none", "select.x {n,n,x,1} 0|select.x {n,n,x,none} 1"},
		{"number", `"unit_of_meas":"s"`, "30", "sensor.x.seconds s " + ids + " 30"},
		{"number", `"ent_cat":"config"`, "30", ""},
		{
			"binary_sensor", `"dev_cla":"door","pl_on":false,"pl_off":true,"val_tpl":"{{value_json.c}}"`,
			`{"c":false}`, "binary_sensor.door " + ids + " 1",
		},
		{
			"binary_sensor", `"pl_on":"False","pl_off":"True","val_tpl":"{{value_json.shut}}"`,
			`{"shut":true}`, "binary_sensor.shut " + ids + " 0",
		},
		{"binary_sensor", `"pl_on":true,"pl_off":false`, "true", ""},
		{"binary_sensor", `"pl_on":1,"pl_off":0,"val_tpl":"{{value_json.c}}"`, `{"c":1.0}`, ""},
		{"binary_sensor", `"dev_cla":"motion"`, "on", ""},
		{"switch", `"pl_on":"go","stat_on":"running"`, "running", "switch.on " + ids + " 1"},
		{"cover", `"pos_t":"s","pos_open":255`, "51", "sensor.position % " + ids + " 20"},
		{"cover", `"pos_t":"s"`, `{"position":40}`, "sensor.position % " + ids + " 40"},
		{
			"climate", `"curr_temp_t":"s","val_tpl":"{{value_json.t}}","temp_stat_t":"s","temp_stat_tpl":"{{value_json.to}}","temp_unit":"F"`,
			`{"t":50,"to":68}`, "sensor.target_temperature Cel " + ids + " 20|sensor.temperature Cel " + ids + " 10",
		},
		{"text", `"name":"Note"`, "5", ""},
		{"light", `"name":"Lamp"`, "ON", ""},
	} {
		h := start(t, bothProtocols)
		h.send("homeassistant/"+c.component+"/n/x/config", `{"stat_t":"s",`+c.settings+"}", "s", c.payload)
		assert.Equal(t, c.want, strings.Join(h.series(), "|"), "%s: %s on %s", c.component, c.settings, c.payload)
		assert.Zero(t, h.failures(), c.settings)
	}
}

const powerTopic = "homeassistant/sensor/p1/power/config"

// plug announces the power of the device p1, with further settings.
func plug(name, more string) string {
	return `{"~":"plugs/p1","stat_t":"~/state","val_tpl":"{{ value_json.w }}","dev_cla":"power","unit_of_meas":"W",` + more +
		`"dev":{"ids":["p1"],"name":"` + name + `","mf":"Acme","mdl":"P","sw":"1.0"}}`
}

const (
	withWill  = `"avty_t":"~/will",`
	kilnPower = "sensor.power W {Kiln,p1,power} "
)

func TestRenamedOrRemovedEntityLeavesNoSeries(t *testing.T) {
	eachLife(t, func(t *testing.T, h *harness) {
		h.send(powerTopic, plug("Kiln", withWill), "plugs/p1/will", "online", "plugs/p1/state", `{"w":1840}`)
		all := lines{"device.info {Kiln,p1,Acme,P,1.0} 1", "device.online {Kiln,p1} 1", kilnPower + "1840"}
		assert.Equal(t, all, h.series())
		h.send(powerTopic, plug("Kiln", withWill), powerTopic, plug("Kiln", withWill+`"name":"Load",`), powerTopic, `{"torn`)
		assert.Equal(t, all, h.series())

		h.send(powerTopic, plug("Oven", withWill))
		assert.Equal(t, lines{"device.info {Oven,p1,Acme,P,1.0} 1", "device.online {Oven,p1} 1"}, h.series())
		h.send("plugs/p1/state", `{"w":5}`)
		assert.Equal(t, lines{"sensor.power W {Oven,p1,power} 5"}, h.series("sensor"))

		h.send(powerTopic, "", "plugs/p1/state", `{"w":6}`)
		assert.Empty(t, h.series())
		assert.False(t, h.catalog().Reads("plugs/p1/state"))
		h.send(powerTopic, plug("Kiln", ""), "plugs/p1/state", `{"w":7}`, powerTopic, `{"migr_discvry":true}`)
		assert.Empty(t, h.series())
	})
}

func TestUnavailableEntityEndsItsValue(t *testing.T) {
	eachLife(t, func(t *testing.T, h *harness) {
		h.send(powerTopic, plug("Kiln", withWill), "plugs/p1/state", `{"w":1840}`)
		assert.Equal(t, lines{kilnPower + "1840"}, h.series("sensor", "device.online"), "it counts as available until it is heard")
		h.send("plugs/p1/will", "offline", "plugs/p1/will", "rebooting")
		h.sendRetained("plugs/p1/state", `{"w":1840}`)
		assert.Equal(t, lines{"device.online {Kiln,p1} 0"}, h.series("sensor", "device.online"))
		h.send("plugs/p1/will", "online")
		assert.Equal(t, lines{"device.online {Kiln,p1} 1"}, h.series("sensor", "device.online"))
	})
}

func TestAvailabilityModes(t *testing.T) {
	for mode, want := range map[string]string{"all": "1001000", "any": "1111101", "latest": "1011001"} {
		eachLife(t, func(t *testing.T, h *harness) {
			sources := `"avty":[{"t":"a","val_tpl":"{{ value_json.state }}"},{"t":"b","pl_avail":"1","pl_not_avail":"0"}],`
			h.send(powerTopic, plug("Kiln", sources+`"avty_mode":"`+mode+`",`))
			var got string
			for _, m := range [][2]string{
				{"a", `{"state":"online"}`}, {"b", "0"}, {"a", "online"}, {"b", "1"}, {"a", "offline"}, {"b", "0"}, {"b", "1"},
			} {
				h.now = h.now.Add(time.Second)
				h.send(m[0], m[1])
				got += fmt.Sprint(h.current["device.online {Kiln,p1}"])
			}
			assert.Equal(t, want, got, mode)
		})
	}
}

func TestDummyLeavesTheOldValueAndCountsForAvailability(t *testing.T) {
	h := start(t, bothProtocols)
	const probe = `{"stat_t":"boiler","unit_of_meas":"°C","val_tpl":"{{value_json.t if value_json.t is defined else -55}}"`
	h.send("homeassistant/sensor/a/config", probe+"}",
		"homeassistant/sensor/b/config", probe+`,"avty_t":"boiler","avty_tpl":"{{'online' if value_json.t is defined else 'offline'}}"}`,
		"boiler", `{"t":60}`, "boiler", `{}`)
	assert.Equal(t, lines{"sensor.t.celsius Cel {a,a,a} 60"}, h.series("sensor"))
	h.send("boiler", `{"t":61}`)
	assert.Len(t, h.series("sensor"), 2)
	h.send("boiler", `{"t":null}`)
	assert.Empty(t, h.series("sensor"))
}

func TestValueThatComesBeforeItsAnnouncement(t *testing.T) {
	h := start(t, bothProtocols)
	h.sendRetained("plugs/p1/will", "online", "plugs/p1/state", `{"w":1,"v":230}`)
	h.send("plugs/p1/state", `{"w":2,"v":231}`)
	h.state.All(func(key string, _ []byte) { assert.Fail(t, "a waiting value is stored", key) })
	h.wait(4 * time.Minute)
	h.send(powerTopic, plug("Kiln", withWill))
	h.send("homeassistant/sensor/p1/v/config", `{"stat_t":"+/p1/state","val_tpl":"{{ value_json.v }}","dev":{"ids":"p1"}}`)
	assert.Equal(t, lines{"device.online {Kiln,p1} 1", kilnPower + "2", "sensor.v {Kiln,p1,v} 231"}, h.series("sensor", "device.online"))

	for name, before := range map[string]func(*harness){
		"too old":   func(h *harness) { h.sendRetained("plugs/p1/state", `{"w":1}`); h.wait(6 * time.Minute) },
		"too large": func(h *harness) { h.sendRetained("plugs/p1/state", `{"w":1}`+strings.Repeat(" ", 4096)) },
		"cleared":   func(h *harness) { h.send("plugs/p1/state", `{"w":1}`, "plugs/p1/state", "") },
		"offline":   func(h *harness) { h.sendRetained("plugs/p1/will", "offline", "plugs/p1/state", `{"w":1}`) },
		"then gone": func(h *harness) { h.send("plugs/p1/state", `{"w":1}`, "plugs/p1/will", "offline") },
	} {
		h := start(t, bothProtocols)
		before(h)
		h.send(powerTopic, plug("Kiln", withWill), "plugs/p1/will", "online")
		assert.NotContains(t, h.seen, strings.TrimSpace(kilnPower), name)
	}
}

func TestValueJustBeforeTheDeviceIsBack(t *testing.T) {
	h := start(t, bothProtocols)
	h.send(powerTopic, plug("Kiln", withWill), "plugs/p1/will", "offline", "plugs/p1/state", `{"w":3}`)
	assert.Empty(t, h.series("sensor"))
	h.send("plugs/p1/will", "online")
	assert.Equal(t, lines{kilnPower + "3"}, h.series("sensor"))
}

func TestDeviceThatGetsItsNameFromAnotherEntity(t *testing.T) {
	h := start(t, bothProtocols)
	h.send("homeassistant/sensor/v/config", `{"stat_t":"v","dev":{"cns":[["mac","p1"]]}}`, "v", "1")
	h.send("homeassistant/button/b/config", `{"dev":{"cns":[["mac","p1"]],"name":"Kiln","sa":"Shed"}}`)
	assert.Equal(t, lines{"device.info {Shed,Kiln,p1} 1", "sensor.v {Shed,Kiln,p1,v} 1"}, h.series())
}

func TestValuesExpire(t *testing.T) {
	eachLife(t, func(t *testing.T, h *harness) {
		h.send(powerTopic, plug("Kiln", `"exp_aft":"60",`), "plugs/p1/state", `{"w":1}`)
		h.send("homeassistant/sensor/v/config", `{"stat_t":"v"}`, "v", "2")
		h.wait(50 * time.Second)
		h.send("plugs/p1/state", `{"other":1}`)
		h.wait(59 * time.Second)
		assert.Len(t, h.series("sensor"), 2)
		h.wait(time.Second)
		assert.Equal(t, lines{"sensor.v {v,v,v} 2"}, h.series("sensor"))
		h.wait(24 * time.Hour)
		assert.Equal(t, lines{"device.info {Kiln,p1,Acme,P,1.0} 1"}, h.series())
	})
}

func TestOffDelayBringsTheZero(t *testing.T) {
	eachLife(t, func(t *testing.T, h *harness) {
		h.send("homeassistant/binary_sensor/m/config", `{"stat_t":"m","dev_cla":"motion","off_dly":30}`, "m", "ON")
		h.wait(20 * time.Second)
		h.send("m", "ON")
		h.wait(29 * time.Second)
		assert.Equal(t, lines{"binary_sensor.motion {m,m,m} 1"}, h.series())
		h.wait(time.Second)
		assert.Equal(t, lines{"binary_sensor.motion {m,m,m} 0"}, h.series())
		h.send("m", "ON", "homeassistant/binary_sensor/m/config", "")
		h.wait(time.Minute)
		assert.Empty(t, h.series())
	})
}

func TestAnnouncementOfAWholeDevice(t *testing.T) {
	device := func(version, components string) string {
		return `{"dev":{"ids":"d","name":"Hub","sw":"` + version + `"},"o":{"name":"test"},"stat_t":"hub","cmps":{` + components + `}}`
	}
	const a = `"a":{"p":"sensor","val_tpl":"{{value_json.a}}"}`
	const b = `"b":{"p":"binary_sensor","stat_t":"hub/b"}`
	eachLife(t, func(t *testing.T, h *harness) {
		const topic = "homeassistant/device/d/config"
		h.send(topic, device("1", a+","+b), "hub", `{"a":1}`, "hub/b", "ON", topic, device("2", a+","+b))
		assert.Equal(t, lines{"binary_sensor.b {Hub,d,b} 1", "device.info {Hub,d,2} 1", "sensor.a {Hub,d,a} 1"}, h.series())
		h.send(topic, device("2", a+`,"b":{"p":"binary_sensor"}`))
		assert.Equal(t, lines{"device.info {Hub,d,2} 1", "sensor.a {Hub,d,a} 1"}, h.series())
		h.send(topic, device("2", b))
		assert.Empty(t, h.series("sensor"))
		h.send(topic, "")
		assert.Empty(t, h.series())
	})
}

func TestBadEntityCostsOnlyItself(t *testing.T) {
	h := start(t, bothProtocols+"\nerror_handling: {retry_after: 0}")
	const looping = "homeassistant/sensor/loop/config"
	h.send(powerTopic, plug("Kiln", ""),
		looping, `{"stat_t":"plugs/p1/state","val_tpl":"{% for x in value_json %}1{% endfor %}"}`,
		"homeassistant/sensor/text/config", `{"stat_t":"plugs/p1/state","val_tpl":"{{ value_json.t }}","unit_of_meas":"s"}`,
		"homeassistant/sensor/a b/config", `{"stat_t":"plugs/p1/state","val_tpl":"{{ value_json.w }}"}`,
		"plugs/p1/state", `{"t":"soon"}`, "plugs/p1/state", `{"w":4}`)
	assert.Equal(t, lines{kilnPower + "4"}, h.series("sensor"))
	assert.EqualValues(t, 2, h.failures())
	problems := h.catalog().Problems()
	require.Len(t, problems, 2)
	assert.Contains(t, problems[0].Reason, "only letters")
	assert.Equal(t, []string{looping, "loop", `the tag "for" is not supported`},
		[]string{problems[1].Topic, problems[1].Entity, problems[1].Reason})

	h.restart()
	assert.Len(t, h.catalog().Problems(), 1)
	h.send(looping, `{"stat_t":"plugs/p1/state"}`)
	assert.Empty(t, h.catalog().Problems())
}

func TestKeysOfARule(t *testing.T) {
	h := start(t, `
discovery:
  home_assistant:
    prefix: ha/
    where: element.value["category"] != "diagnostic" and element.value["name"] != "device.info"
    attributes: [{key: maker, value: 'element.value["manufacturer"]'}]
    overrides: [{where: 'element.value["device_class"] == "power"', name: load, unit: kW, value: item.value / 1000}]`)
	h.send("ha/sensor/p1/power/config", plug("Kiln", ""), "ha/sensor/p1/d/config", plug("Kiln", `"ent_cat":"diagnostic",`),
		powerTopic, plug("Other", ""), "plugs/p1/state", `{"w":1500}`)
	assert.Equal(t, lines{"load kW {Kiln,p1,power,Acme} 1.5"}, h.series())
}

func TestAnnouncementsOfAnotherPrefixAreDroppedAtARestart(t *testing.T) {
	h := start(t, bothProtocols)
	h.send(powerTopic, plug("Kiln", ""), "plugs/p1/state", `{"w":1}`)
	h.program = start(t, "discovery: {home_assistant: {prefix: ha}, homie: }").program
	h.restart()
	h.wait(time.Second)
	assert.Empty(t, h.series())
}

func TestFullCatalogGivesUpSilentDevices(t *testing.T) {
	h := start(t, bothProtocols+"\nlimits: {discovery_memory: 20000}")
	h.send(powerTopic, plug("Kiln", ""))
	for i := range 30 {
		h.send(fmt.Sprintf("homeassistant/sensor/s%d/config", i), `{"stat_t":"flood"}`)
	}
	assert.Contains(t, h.catalog().Problems()[0].Reason, "limits.discovery_memory")
	h.wait(25 * time.Hour)
	h.send("plugs/p1/state", `{"w":1}`, "homeassistant/sensor/new/config", `{"stat_t":"new"}`, "new", "2", "flood", "3")
	assert.Equal(t, lines{"sensor.new {new,new,new} 2", kilnPower + "1"}, h.series("sensor"))
}

func TestRuleThatYieldsLeavesAnnouncedTopicsAlone(t *testing.T) {
	h := start(t, bothProtocols+`
metrics: [{name: plugs, topics: "plugs/{device}/state", items: [{name: w, value: 'data["w"]', hold: 1h}]}]`)
	h.program.Rules[0].Yields = true
	h.boot()
	h.send("plugs/p1/state", `{"w":1}`, "plugs/p2/state", `{"w":2}`, powerTopic, plug("Kiln", ""))
	assert.Equal(t, lines{kilnPower + "1", "w {p2} 2"}, h.series("sensor", "w"))
	h.send("plugs/p1/state", `{"w":3}`)
	assert.Equal(t, lines{kilnPower + "3", "w {p2} 2"}, h.series("sensor", "w"))
	h.send(powerTopic, "", "plugs/p1/state", `{"w":4}`)
	assert.Equal(t, lines{"w {p1} 4", "w {p2} 2"}, h.series())
}

func TestRemovedCatalogLeavesNoRecord(t *testing.T) {
	h := start(t, bothProtocols)
	h.restart()
	h.send("homeassistant/sensor/a/config", `{"stat_t": "a"}`, "homeassistant/sensor/b/config", `{"stat_t": "b"}`)
	h.worker.Process(&message.Message{Topic: "homeassistant/sensor/b/config", Received: h.now})
	homieAlone := start(t, "discovery: {homie: {}}").program
	worker.New(homieAlone, h.state, worker.Settings{}).Bind(h.now)
	h.restart()
	assert.False(t, h.catalog().Reads("a"))
	assert.False(t, h.catalog().Reads("b"))
}

func TestEntitiesWithOneObjectIDKeepTheirOwnSeries(t *testing.T) {
	announcement := func(node, device string) []string {
		return []string{
			"homeassistant/sensor/" + node + "/t/config",
			fmt.Sprintf(`{"stat_t": %q, "dev": {"ids": "gw", "name": %q}}`, node, device),
		}
	}
	eachLife(t, func(t *testing.T, h *harness) {
		t.Helper()
		h.send(announcement("a", "Hub")...)
		h.send("a", "4")
		h.send(announcement("b", "Hub")...)
		h.send(announcement("a", "Hub")...)
		h.send("a", "5", "b", "50")
		assert.Equal(t, lines{"sensor.t {Hub,gw,sensor/a/t} 5", "sensor.t {Hub,gw,sensor/b/t} 50"}, h.series("sensor"))
	})

	renamed := start(t, bothProtocols)
	renamed.send(announcement("a", "Old")...)
	renamed.send(announcement("b", "New")...)
	renamed.send("b", "50")
	assert.Equal(t, lines{"sensor.t {New,gw,t} 50"}, renamed.series("sensor"))
}

func TestStateTopicWithWildcards(t *testing.T) {
	eachLife(t, func(t *testing.T, h *harness) {
		t.Helper()
		h.send("homeassistant/sensor/n/a/config", `{"stat_t": "+/+/ble/a"}`, "homeassistant/sensor/n/b/config", `{"stat_t": "+/+/ble/b"}`)
		h.send("home/gw1/ble/a", "1", "home/gw2/ble/a", "2", "home/gw1/ble/b", "3")
		assert.Equal(t, lines{"sensor.a {n,n,a} 2", "sensor.b {n,n,b} 3"}, h.series())
		h.send("homeassistant/sensor/n/a/config", "", "home/gw1/ble/a", "4", "home/gw1/ble/b", "5")
		assert.Equal(t, lines{"sensor.b {n,n,b} 5"}, h.series())
	})
}

func TestExpressionsSeeAllThatIsAnnounced(t *testing.T) {
	h := start(t, `discovery: {home_assistant: {where: 'element.value["entity"] != ""', attributes: [{key: all, value: 'Concat(
  [element.value["entity_name"], element.value["component"], element.value["topic"], Values(element.value)[1]], " ")'}]}}`)
	h.send("homeassistant/sensor/n/x/config", `{"name": "Depth", "stat_t": "well", "dev": {"ids": "d", "sa": "Yard"}}`, "well", "2")
	assert.Equal(t, lines{"sensor.x {Depth sensor well Yard,Yard,d,d,x} 2"}, h.series())
}

func TestWordsForNoReadingEndAValue(t *testing.T) {
	for _, word := range []string{"None", "nan", "unknown", "Unavailable"} {
		h := start(t, bothProtocols)
		h.send("homeassistant/sensor/n/x/config", `{"stat_t": "s", "unit_of_meas": "W"}`, "s", "4", "s", word)
		assert.Len(t, h.seen, 1, word)
		assert.Empty(t, h.series(), word)
		assert.Zero(t, h.failures(), word)
	}
}

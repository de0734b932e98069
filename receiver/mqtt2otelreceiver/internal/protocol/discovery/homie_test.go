package discovery_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var boiler = [][2]string{
	{"$homie", "4.0.0"},
	{"$name", "Boiler"},
	{"$state", "ready"},
	{"$nodes", "tank"},
	{"$fw/version", "2.1"},
	{"tank/$properties", "temperature,pump,mode,label,starts"},
	{"tank/temperature/$datatype", "float"},
	{"tank/temperature/$unit", "°C"},
	{"tank/temperature", "61.5"},
	{"tank/pump/$datatype", "boolean"},
	{"tank/pump", "true"},
	{"tank/pump/set", "false"},
	{"tank/mode/$datatype", "enum"},
	{"tank/mode/$format", "eco,boost"},
	{"tank/mode", "eco"},
	{"tank/label/$datatype", "string"},
	{"tank/label", "7"},
	{"tank/starts/$datatype", "integer"},
	{"tank/starts", "12"},
}

var boilerSeries = lines{
	"device.info {Boiler,b,2.1} 1",
	"device.online {Boiler,b} 1",
	"homie.mode.state {Boiler,b,tank/mode,boost} 0",
	"homie.mode.state {Boiler,b,tank/mode,eco} 1",
	"homie.pump {Boiler,b,tank/pump} 1",
	"homie.starts {Boiler,b,tank/starts} 12",
	"homie.temperature Cel {Boiler,b,tank/temperature} 61.5",
}

func (h *harness) sendBoiler(messages [][2]string) {
	for _, m := range messages {
		h.sendRetained("homie/b/"+m[0], m[1])
	}
	h.wait(time.Second)
}

func TestHomie4InAnyOrder(t *testing.T) {
	for seed := range uint64(200) {
		shuffled := slices.Clone(boiler)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		h := start(t, bothProtocols)
		h.sendBoiler(shuffled)
		assert.Equal(t, boilerSeries, h.series(), "seed %d", seed)
	}
}

func TestHomie4GivesNoPassingSeriesWhileAPropertyIsIncomplete(t *testing.T) {
	datatype, unit, value := boiler[6], boiler[7], boiler[8]
	for _, property := range [][][2]string{{value, datatype, unit}, {datatype, value, unit}} {
		h := start(t, bothProtocols)
		h.sendBoiler(slices.Concat(boiler[:2], property, boiler[4:5]))
		assert.ElementsMatch(t, lines{"device.info {Boiler,b,2.1}", "homie.temperature Cel {Boiler,b,tank/temperature}"},
			slices.Collect(maps.Keys(h.seen)))
	}
}

func TestHomie4Lifecycle(t *testing.T) {
	h := start(t, bothProtocols)
	h.sendBoiler(boiler)
	h.restart()
	h.send("homie/b/$state", "sleeping")
	assert.Equal(t, boilerSeries, h.series())
	h.send("homie/b/tank/$properties", "temperature,pump", "homie/b/tank/pump/$datatype", "")
	assert.Equal(t, boilerSeries[6:], h.series("homie"))
	h.send("homie/b/$state", "lost")
	assert.Equal(t, lines{"device.info {Boiler,b,2.1} 1", "device.online {Boiler,b} 0"}, h.series())
	h.send("homie/b/$state", "ready", "homie/b/tank/temperature", "20", "homie/b/$state", "")
	assert.Empty(t, h.series())
	for key := range h.stored {
		assert.NotContains(t, key, "homie/b")
	}
}

func TestHomie3Array(t *testing.T) {
	h := start(t, bothProtocols)
	h.sendBoiler([][2]string{
		{"$name", "Rack"},
		{"$nodes", "fans[]"},
		{"fans/$array", "0-1"},
		{"fans/speed/$datatype", "integer"},
		{"fans/speed/$unit", "rpm"},
		{"fans_0/speed", "900"},
		{"fans_1/speed", "950"},
		{"fans_2/speed", "1"},
	})
	assert.Equal(t, lines{"homie.speed.rpm rpm {Rack,b,fans_0/speed} 900", "homie.speed.rpm rpm {Rack,b,fans_1/speed} 950"}, h.series("homie"))
}

func TestHomie5(t *testing.T) {
	eachLife(t, func(t *testing.T, h *harness) {
		h.send("homie/5/lamp/$description", `{"homie":"5.0","version":1,"name":"Lamp","type":"bulb","root":"hub","nodes":{"n":{"properties":{
			"run-time":{"datatype":"duration"},"on":{"datatype":"boolean","format":"dark,lit"},"power":{"datatype":"float","unit":"kW"},
			"colour":{"datatype":"color","format":"rgb"},"odd":{"datatype":5}}}}}`,
			"homie/5/hub/$state", "ready", "homie/5/lamp/$state", "ready", "homie/5/lamp/$log/info", "started",
			"homie/5/lamp/n/run-time", "PT1H2M3S", "homie/5/lamp/n/on", "true",
			"homie/5/lamp/n/on/$target", "false", "homie/5/lamp/n/power", "0.1")
		assert.Equal(t, lines{
			"device.info {Lamp,lamp,bulb} 1", "device.online {Lamp,lamp} 1", "homie.on {Lamp,lamp,n/on} 1",
			"homie.power.kW kW {Lamp,lamp,n/power} 0.1", "homie.run_time.seconds s {Lamp,lamp,n/run-time} 3723",
		}, h.series())
		h.send("homie/5/hub/$state", "lost")
		assert.Equal(t, lines{"device.online {Lamp,lamp} 0"}, h.series("homie", "device.online"))
		h.send("homie/5/lamp/$state", "")
		assert.Empty(t, h.series())
	})
}

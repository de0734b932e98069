//go:build integration

package sparkplug

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// What the backend has from testdata/edge-node.js at each stage of its life.
var (
	nodeBorn = []string{"dairy/gw-1 sparkplug.online = 1", "dairy/gw-1 Supply Voltage = 24.1 V"}
	nodeData = []string{"dairy/gw-1 sparkplug.online = 1", "dairy/gw-1 Supply Voltage = 23.5 V"}
	nodeDead = []string{"dairy/gw-1 sparkplug.online = 0", "dairy/gw-1 Supply Voltage = ended"}

	deviceBorn = vat("1", "3.9 Cel", "-87", "4000000000", "0", "0 rpm")
	deviceData = vat("1", "ended", "-88", "4000000000", "1", "40 rpm")
	deviceDead = vat("0", "ended", "ended", "ended", "ended", "ended")
)

func vat(values ...string) (series []string) {
	for i, name := range []string{"sparkplug.online", "Milk/Temperature", "Brine/Offset", "Litres", "Running", "Agitator/Speed"} {
		series = append(series, "dairy/gw-1/vat 2 "+name+" = "+values[i])
	}
	return series
}

// newTahuPlant has a broker that logs each packet, and an edge node that is not started.
func newTahuPlant(t *testing.T, args ...string) (*plant, *testenv.Process) {
	t.Helper()
	modules := os.Getenv("MQTT2OTEL_TAHU")
	if modules == "" {
		t.Skip("make sparkplug-test installs Eclipse Tahu and runs this")
	}
	p := newPlant(t, "log_type all")
	node := testenv.NewProcess(t, append([]string{"node", "testdata/edge-node.js", p.broker.Endpoint}, args...)...)
	node.Env = []string{"NODE_PATH=" + modules}
	return p, node
}

func TestTahuNodeFromBirthToWill(t *testing.T) {
	for name, args := range map[string][]string{"plain": nil, "gzip": {"GZIP"}, "deflate": {"DEFLATE"}} {
		t.Run(name, func(t *testing.T) {
			p, node := newTahuPlant(t, args...)
			p.collect(wholeRule, requestRebirth)
			node.Start()
			p.await(slices.Concat(nodeBorn, deviceBorn)...)
			node.Signal(syscall.SIGUSR2)
			p.await(slices.Concat(nodeData, deviceData)...)
			node.Kill()
			p.await(slices.Concat(nodeDead, deviceDead)...)

			node.Start()
			p.await(slices.Concat(nodeBorn, deviceBorn)...)
			node.Signal(syscall.SIGHUP)
			p.await(slices.Concat(nodeBorn, deviceDead)...)

			assert.Zero(t, p.collector.Metric("failures"))
			assert.Zero(t, p.collector.Metric("sparkplug_sequence_gaps"))
			assert.Empty(t, p.broker.LogLines(collectorPublish), "a node that is understood is not asked")
		})
	}
}

func TestTahuNodeAnswersALateCollector(t *testing.T) {
	p, node := newTahuPlant(t)
	node.Start()
	p.broker.WaitLog("Received PUBLISH from gw-1", "DBIRTH")
	p.collect(wholeRule, requestRebirth)

	node.Signal(syscall.SIGUSR2)
	p.await(slices.Concat(nodeBorn, deviceBorn)...)
	assert.Equal(t, 2.0, p.collector.Metric("skipped", "reason=no_birth"))
	node.Signal(syscall.SIGUSR2)
	p.await(slices.Concat(nodeData, deviceData)...)

	// This is the request as Tahu decoded it. Two messages without a birth gave one request.
	assert.Equal(t, `command [{"value":true,"type":"Boolean","name":"Node Control/Rebirth"}] metrics,timestamp`,
		strings.TrimSpace(node.Logs()))
}

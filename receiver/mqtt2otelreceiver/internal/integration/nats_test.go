//go:build integration

package integration

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const natsConfig = `
server_name: test
listen: "127.0.0.1:-1"
jetstream: {store_dir: %q}
mqtt: {listen: %q}
websocket: {listen: %q, tls: {cert_file: %q, key_file: %q}}
authorization: {users: [{user: me, password: pw, permissions: {subscribe: {deny: ["closed"]}}}]}
`

func TestMQTT311AgainstNATS(t *testing.T) {
	t.Parallel()
	addr, wssAddr, cert, sink := testenv.FreeAddr(t), testenv.FreeAddr(t), testenv.NewCertificate(t, "nats"), testenv.StartSink(t)
	nats := testenv.NewProcess(t, testenv.Path(t, "bin", "tools", "nats-server"), "-c",
		testenv.WriteFile(t, "nats.conf", fmt.Sprintf(natsConfig, t.TempDir(), addr, wssAddr, cert.CertFile, cert.KeyFile)))
	nats.Start()
	nats.WaitLog("Server is ready")
	sent := 0
	publish := func(count int) {
		var lines strings.Builder
		for range count {
			fmt.Fprintln(&lines, sent)
			sent++
		}
		host, port, _ := net.SplitHostPort(addr)
		pub := exec.Command("mosquitto_pub", "-h", host, "-p", port, "-V", "311", "-u", "me", "-P", "pw", "-q", "1", "-t", "n/1", "-l")
		pub.Stdin = strings.NewReader(lines.String())
		require.NoError(t, pub.Run())
	}
	config := func(endpoint string, lines ...string) string {
		return sinkConfig(sink, endpoint, append(lines, "username: me", "password: pw", gaugeRules("n/#", "closed"))...)
	}

	collector := failingCollector(t, config("tcp://"+addr, "protocol_version: 5"), "Cannot connect", "set protocol_version")
	collector.SetConfig(config("tcp://" + addr))
	collector.Reload()
	collector.WaitLog("falls back to MQTT 3.1.1")
	collector.WaitLog("Cannot subscribe to every filter", "closed")
	publish(1000)
	sink.WaitPoints(sent)

	collector.Stop()
	publish(1000)
	collector.SetConfig(config("wss://"+wssAddr+"/mqtt", "protocol_version: 3.1.1", "tls: {ca_file: "+cert.CertFile+"}"))
	collector.Start()
	for i, point := range sink.WaitPoints(sent) {
		require.Equal(t, float64(i), point.Value)
	}
	assert.Empty(t, collector.LogLines("Lost the connection"))
}

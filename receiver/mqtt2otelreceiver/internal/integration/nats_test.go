//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const natsConfig = `
websocket: {listen: %q, tls: {cert_file: %q, key_file: %q}}
authorization: {users: [{user: me, password: pw, permissions: {subscribe: {deny: ["closed"]}}}]}
`

func TestMQTT311AgainstNATS(t *testing.T) {
	t.Parallel()
	wssAddr := testenv.FreeAddr(t)
	cert := testenv.NewCertificate(t, "nats")
	nats := testenv.StartNATS(t, fmt.Sprintf(natsConfig, wssAddr, cert.CertFile, cert.KeyFile))
	sink := testenv.StartSink(t)
	sent := 0
	publish := func(count int) {
		var lines strings.Builder
		for range count {
			fmt.Fprintln(&lines, sent)
			sent++
		}
		testenv.MosquittoPub(t, nats.Addr, "n/1", lines.String(), "-l", "-u", "me", "-P", "pw")
	}
	config := func(endpoint string, lines ...string) string {
		return sinkConfig(sink, endpoint, append(lines, "username: me", "password: pw", gaugeRules("n/#", "closed"))...)
	}

	collector := failingCollector(t, config(nats.Endpoint, "protocol_version: 5"), "Cannot connect", "set protocol_version")
	collector.SetConfig(config(nats.Endpoint))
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

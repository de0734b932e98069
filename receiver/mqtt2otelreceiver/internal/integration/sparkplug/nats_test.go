//go:build integration

package sparkplug

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// natsConfig is for a Sparkplug-aware broker, which does not let the user limited read the certificates.
const natsConfig = `
authorization: {users: [
  {user: full, password: pw}
  {user: limited, password: pw, permissions: {subscribe: {deny: ["$sparkplug.>"]}}}
]}
`

func TestCertificatesOfNATS(t *testing.T) {
	t.Parallel()
	nats := testenv.StartNATS(t, natsConfig)
	publish := func(topic, payload string) {
		testenv.MosquittoPub(t, nats.Addr, topic, payload, "-s", "-u", "full", "-P", "pw")
	}
	collectAs := func(user string) *plant {
		p := &plant{t: t, sink: testenv.StartSink(t)}
		keys := []string{wholeRule, "endpoint: " + nats.Endpoint, "client_id: " + user, "username: " + user, "password: pw"}
		p.collector = testenv.StartCollector(t, p.sink.Config(strings.Join(keys, "\n")))
		return p
	}

	publish("spBv1.0/g/NBIRTH/n", numbered(0, spb.BdSeq(1), declare("temp", 1, 20)))
	publish("spBv1.0/g/DBIRTH/n/d", numbered(1, declare("amps", 2, 3)))
	full := collectAs("full")
	limited := collectAs("limited")
	publish("spBv1.0/g/NDATA/n", numbered(2, report(1, 21)))
	publish("spBv1.0/g/DDATA/n/d", numbered(3, report(2, 4)))
	full.await("g/n sparkplug.online = 1", "g/n temp = 21", "g/n/d sparkplug.online = 1", "g/n/d amps = 4")
	limited.collector.WaitMetric(2, "skipped", "reason=no_birth")
	assert.Len(t, limited.collector.LogLines("Going on without optional filters"), 1)
	assert.Zero(t, limited.collector.Metric("subscriptions_refused"))

	// Now the broker sends each birth twice: as it is, and as a certificate.
	publish("spBv1.0/g/NBIRTH/n", numbered(0, spb.BdSeq(1), declare("temp", 2, 22)))
	publish("spBv1.0/g/DBIRTH/n/d", numbered(1, declare("amps", 1, 5)))
	publish("spBv1.0/g/NDATA/n", numbered(2, report(2, 23)))
	for _, p := range []*plant{full, limited} {
		p.await("g/n sparkplug.online = 1", "g/n temp = 23", "g/n/d sparkplug.online = 1", "g/n/d amps = 5")
		assert.Zero(t, p.collector.Metric("sparkplug_sequence_gaps"))
	}
}

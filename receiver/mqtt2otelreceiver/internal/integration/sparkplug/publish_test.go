//go:build integration

package sparkplug

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// provoke gives each reason for a rebirth request from a node of its own, and waits for so many requests.
// It returns the broker's log of all that the Collector published.
func provoke(t *testing.T, requests int, lines ...string) (p *plant, published []string) {
	t.Helper()
	p = newPlant(t, "log_type all")
	p.collect(append(lines, wholeRule)...)
	now := time.Now().UnixMilli()
	birth := spb.Payload(now, 0, spb.Metric(spb.Name("Level"), spb.Alias(1), spb.Type(spb.Int32), spb.IntValue(1)))
	data := func(seq, alias int) string {
		return spb.Payload(now+1, seq, spb.Metric(spb.Alias(alias), spb.IntValue(2)))
	}

	nodes := testenv.NewPublisher(t, p.broker.Addr)
	nodes.Publish("spBv1.0/g/NDATA/unborn", data(1, 1))
	nodes.Publish("spBv1.0/g/NDATA/unborn", data(2, 1))
	nodes.Publish("spBv1.0/g/NBIRTH/unknown", birth)
	nodes.Publish("spBv1.0/g/NDATA/unknown", data(1, 7))
	nodes.Publish("spBv1.0/g/NBIRTH/gap", birth)
	nodes.Publish("spBv1.0/g/NDATA/gap", data(5, 1))
	p.await("g/unknown sparkplug.online = 1", "g/unknown Level = 1", "g/gap sparkplug.online = 1", "g/gap Level = 2")
	p.collector.WaitMetric(2, "skipped", "reason=no_birth")
	p.collector.WaitMetric(1, "skipped", "reason=unknown_metric")
	p.collector.WaitMetric(1, "sparkplug_sequence_gaps")
	assert.Zero(t, p.collector.Metric("failures"))
	p.broker.WaitLogCount(requests, collectorPublish)

	// The broker logs the end of a connection after all that came through it.
	p.collector.Stop()
	p.broker.WaitLog("Received DISCONNECT from collector")
	return p, p.broker.LogLines(collectorPublish)
}

func TestNothingIsPublishedByDefault(t *testing.T) {
	t.Parallel()
	p, published := provoke(t, 0)
	assert.Empty(t, published)
	assert.Empty(t, p.broker.LogLines("Will message specified"))
	assert.Len(t, p.collector.LogLines("warn", "request_rebirth", "unborn"), 1)
}

func TestRebirthRequestsAreAtQoS0AndNotRetained(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"5", "3.1.1"} {
		p, published := provoke(t, 3, requestRebirth, "protocol_version: "+protocol)
		require.Len(t, published, 3)
		for i, node := range []string{"unborn", "unknown", "gap"} {
			assert.Contains(t, published[i], "q0, r0, m0, 'spBv1.0/g/NCMD/"+node+"'")
		}
		assert.Empty(t, p.collector.LogLines("warn", "request_rebirth"))
	}
}

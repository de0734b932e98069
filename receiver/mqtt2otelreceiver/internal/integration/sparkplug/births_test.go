//go:build integration

package sparkplug

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func declare(name string, alias int, v float64) string {
	return spb.Metric(spb.Name(name), spb.Alias(alias), spb.Type(spb.Double), spb.DoubleValue(v))
}

func report(alias int, v float64) string { return spb.Metric(spb.Alias(alias), spb.DoubleValue(v)) }

// numbered is a payload with the present time.
func numbered(seq int, metrics ...string) string {
	return spb.Payload(time.Now().UnixMilli(), seq, metrics...)
}

func readPage(t *testing.T, addr string) string {
	t.Helper()
	response, err := http.Get("http://" + addr)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(page)
}

func TestANodeReconnectsWhileTheCollectorIsStopped(t *testing.T) {
	t.Parallel()
	p := newPlant(t)
	page := testenv.FreeAddr(t)
	p.collect(wholeRule, "status_page: {endpoint: '"+page+"'}")
	node := testenv.NewPublisher(t, p.broker.Addr)
	node.Publish("spBv1.0/g/NBIRTH/n", numbered(0, spb.BdSeq(1), declare("temp", 1, 20)))
	p.await("g/n sparkplug.online = 1", "g/n temp = 20")

	// The broker queues the death, but not the birth.
	p.collector.Stop()
	node.Send(
		message.Message{Topic: "spBv1.0/g/NDEATH/n", Payload: spb.BdSeq(1), QoS: 1},
		message.Message{Topic: "spBv1.0/g/NBIRTH/n", Payload: numbered(0, spb.BdSeq(2), declare("pressure", 1, 900))})
	node.Publish("barrier", "")
	p.collector.Start()
	p.await("g/n sparkplug.online = 0", "g/n temp = 20")

	node.Publish("spBv1.0/g/NDATA/n", numbered(1, report(1, 902)))
	p.await("g/n sparkplug.online = 1", "g/n temp = 20")
	assert.Len(t, p.collector.LogLines("warn", "request_rebirth"), 1)
	const problem = "Births are missing from 1 Sparkplug node"
	hasProblem := func() bool { return strings.Contains(readPage(t, page), problem) }
	testenv.WaitEqual(t, true, hasProblem)
	assert.Contains(t, readPage(t, page), "request_rebirth")

	node.Publish("spBv1.0/g/NBIRTH/n", numbered(0, spb.BdSeq(2), declare("pressure", 1, 903)))
	p.await("g/n sparkplug.online = 1", "g/n temp = 20", "g/n pressure = 903")
	testenv.WaitEqual(t, false, hasProblem)
}

func TestEveryNodeOfAPlantIsAskedInTurn(t *testing.T) {
	t.Parallel()
	const nodes = 35
	p := newPlant(t, "log_type all")
	p.collect(wholeRule, requestRebirth)
	testenv.NewPublisher(t, p.broker.Addr).SendEach(nodes, func(i int) message.Message {
		return message.Message{Topic: fmt.Sprint("spBv1.0/g/NDATA/n", i), Payload: numbered(7, report(1, 1))}
	})
	for i := range nodes {
		p.broker.WaitLog(collectorPublish, fmt.Sprintf("NCMD/n%d'", i))
	}
}

func TestBirthsThatTheBrokerHasKept(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"5", "3.1.1"} {
		p := newPlant(t)
		node := testenv.NewPublisher(t, p.broker.Addr)
		certificate := func(topic, payload string) message.Message {
			return message.Message{Topic: "$sparkplug/certificates/spBv1.0/" + topic, Payload: payload, QoS: 1, Retained: true}
		}
		node.Send(
			certificate("g/NBIRTH/n", numbered(0, spb.BdSeq(1), declare("temp", 1, 20), declare("unchanged", 2, 1))),
			certificate("g/DBIRTH/n/d", numbered(1, declare("amps", 3, 2))))
		p.collect(wholeRule, "protocol_version: "+protocol)
		node.Publish("spBv1.0/g/NDATA/n", numbered(40, report(1, 21)))
		node.Publish("spBv1.0/g/DDATA/n/d", numbered(41, report(3, 4)))
		p.await("g/n sparkplug.online = 1", "g/n temp = 21", "g/n/d sparkplug.online = 1", "g/n/d amps = 4")
	}
}

func TestWrittenSubscriptionsGetNoFilterForCertificates(t *testing.T) {
	t.Parallel()
	p := newPlant(t, "log_type all")
	p.collect(wholeRule, `subscriptions: ["spBv1.0/#"]`)
	p.broker.WaitLog("spBv1.0/#")
	assert.Empty(t, p.broker.LogLines("certificates"))
}

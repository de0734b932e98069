package main

import (
	"math/rand/v2"
	"time"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

// sessionLength is the number of messages from the edge node's birth to its death, both included.
const sessionLength = 6

// edgeNodeMessage returns a message of a Sparkplug B node, which is born, reports by alias, dies and is born again.
func edgeNodeMessage(round int) publication {
	const alias = 1
	now := time.Now().UnixMilli()
	seq := round % sessionLength
	bdSeq := spb.BdSeq(uint64(round / sessionLength % 256))
	volts := spb.FloatValue(float32(235+rand.IntN(10)) / 10)
	switch seq {
	case 0:
		metric := spb.Metric(spb.Name("Supply Voltage"), spb.Alias(alias), spb.Type(spb.Float), spb.Properties(spb.Unit("V")), volts)
		return publication{"spBv1.0/dairy/NBIRTH/gw-1", spb.Payload(now, seq, bdSeq, metric)}
	case sessionLength - 1:
		return publication{"spBv1.0/dairy/NDEATH/gw-1", bdSeq}
	default:
		return publication{"spBv1.0/dairy/NDATA/gw-1", spb.Payload(now, seq, spb.Metric(spb.Alias(alias), volts))}
	}
}

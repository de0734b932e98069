package report

import (
	"cmp"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
)

// defaultClientMemory is HiveMQ's default QoS 0 limit for one client, in bytes.
const defaultClientMemory = 5 << 20

var extensionAdvice = map[hivemq.Extension]string{
	hivemq.PubSub: "Check the link to Pub/Sub and the project's publish quota, and look for this " +
		"extension's errors in hivemq.log.",
	hivemq.Kinesis: "Check the link to Kinesis and whether the stream's shards throttle writes, and look " +
		"for this extension's errors in hivemq.log.",
	hivemq.PubSubOrKinesis: "Check the link to the cloud service and its write quota, and look for this " +
		"extension's errors in hivemq.log.",
	hivemq.Kafka: "Check the link to the Kafka cluster and its produce latency, and look for this " +
		"extension's errors in hivemq.log.",
	hivemq.Bridge: "Check the link to the remote broker, and look for this bridge's reconnects in hivemq.log.",
}

const otherExtensionAdvice = "Check the link to the system that the extension sends to, and look for its errors in hivemq.log."

var reasonAdvice = map[hivemq.ReasonCode]string{
	hivemq.ReasonQueueFull: "The queue filled up: see whether its reader was offline or slow. A longer queue " +
		"helps only with bursts.",
	hivemq.ReasonNotWritable: "The client did not read its socket fast enough. Check its network, and whether " +
		"it does slow work in its message handler.",
	hivemq.ReasonIntercepted:   "An extension's interceptor held these messages back. Check whether that is intended.",
	hivemq.ReasonInternalError: "Look in hivemq.log for an error at the same time.",
	hivemq.ReasonMessageTooLarge: "The messages exceed the Maximum Packet Size that the client set when it " +
		"connected. Raise that, or publish smaller ones.",
	hivemq.ReasonPacketTooLarge: "Control packets exceed the Maximum Packet Size that the client set when it " +
		"connected. Raise that.",
	hivemq.ReasonOther: "This tool does not know one of the reasons. Look in hivemq.log at the same time.",
}

// advice says what to check next, for the commonest reason first.
func (c *ConsumerReport) advice() []string {
	var steps []string
	add := func(text string) {
		if text != "" && !slices.Contains(steps, text) {
			steps = append(steps, text)
		}
	}
	if c.Kind == hivemq.KindConsumer {
		add(cmp.Or(extensionAdvice[c.Extension], otherExtensionAdvice))
	}
	if c.Identity != nil && c.Status == hivemq.Found && c.Matches[0].Type == "transformer" {
		add("A transformer runs your own code on each message. Check whether that code is slow or blocks.")
	}
	for _, reason := range c.Reasons {
		if reason.Code == hivemq.ReasonQoS0Memory {
			add(memoryAdvice(c.Kind, reason.Max))
			add("To lose less, narrow the topic filter, or use QoS 1 for what must arrive. A higher limit helps only with bursts.")
		}
		add(reasonAdvice[reason.Code])
	}
	return steps
}

// memoryAdvice tells apart the two limits that share one reason.
func memoryAdvice(kind hivemq.Kind, limit int64) string {
	switch {
	case kind == hivemq.KindSharedGroup:
		return "The broker-wide QoS 0 memory is full, and this group need not be the one that holds it. Look for " +
			"other slow readers too."
	case kind == hivemq.KindClient && limit == defaultClientMemory:
		return "The client filled its own QoS 0 allowance, so it reads more slowly than messages arrive. Check its " +
			"network and its message handler."
	}
	return "QoS 0 messages arrived faster than they were read. If max is a quarter of the broker's heap, the limit " +
		"is the broker-wide one, and another reader may hold the memory."
}

package hivemq

// ReasonCode is a short name for a reason, after HiveMQ's per-reason metrics.
type ReasonCode string

// The reasons that HiveMQ gives, and one for any that it may add.
const (
	ReasonQueueFull       ReasonCode = "queue_full"
	ReasonQoS0Memory      ReasonCode = "qos_0_memory_exceeded"
	ReasonNotWritable     ReasonCode = "not_writable"
	ReasonIntercepted     ReasonCode = "publish_inbound_intercepted"
	ReasonInternalError   ReasonCode = "internal_error"
	ReasonMessageTooLarge ReasonCode = "message_too_large"
	ReasonPacketTooLarge  ReasonCode = "mqtt_packet_too_large"
	ReasonOther           ReasonCode = "other"
)

func reasonCode(reason string, otherPacket bool) ReasonCode {
	switch reason {
	case "The client message queue is full", "The shared subscription message queue is full":
		return ReasonQueueFull
	case "The QoS 0 memory limit exceeded":
		return ReasonQoS0Memory
	case "The tcp socket was not writable":
		return ReasonNotWritable
	case "Extension prevented onward delivery":
		return ReasonIntercepted
	case "Internal error":
		return ReasonInternalError
	case "Maximum packet size exceeded":
		if otherPacket {
			return ReasonPacketTooLarge
		}
		return ReasonMessageTooLarge
	}
	return ReasonOther
}

// Package message defines what a connection hands to delivery and the rules.
package message

import "time"

// Message is one MQTT PUBLISH. Its strings may share memory with the packet,
// so whoever keeps one for longer than a batch clones it.
type Message struct {
	Topic string
	// Payload holds the bytes as sent, which need not be text.
	Payload string
	// CorrelationData holds bytes, like Payload.
	CorrelationData string
	ContentType     string
	UserProperties  []UserProperty
	// Received is the arrival time. It is also the engine's clock.
	Received time.Time
	QoS      byte
	Retained bool
	// Duplicate is the DUP flag: the broker may have sent the message before.
	Duplicate bool
	// Replayed is true for a retained message that comes because rules were added. The other rules have had it.
	Replayed bool
}

// UserProperty is an MQTT 5 user property. Keys may repeat.
type UserProperty struct {
	Key, Value string
}

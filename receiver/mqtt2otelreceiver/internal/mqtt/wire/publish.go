package wire

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// smallPacket is the size up to which topic and payload share an allocation.
// Above it, a topic level in an exported attribute would pin too much.
const smallPacket = 1024

// layout is where the parts of a PUBLISH end, counted from the end of its fixed header.
type layout struct {
	topic, id, properties int
}

// topicStart is the length of the topic's length.
const topicStart = 2

func (r *reader) readPublish(head header) error {
	qos := head.flags >> 1 & 3
	if _, err := r.in.Discard(head.size); err != nil {
		return err
	}
	body, err := r.in.Peek(min(head.remaining, readBuffer))
	if err != nil {
		return err
	}
	end, ok := measure(body, qos, r.set.Properties)
	if !ok || end.properties > head.remaining {
		return ErrNotMQTT
	}

	in := message.Incoming{
		Message: message.Message{QoS: qos, Retained: head.flags&1 != 0, Duplicate: head.flags&8 != 0},
		Size:    head.remaining,
	}
	if qos > 0 {
		in.Receipt = message.Receipt{Connection: r.conn, PacketID: binary.BigEndian.Uint16(body[end.topic:]), QoS: qos}
	}
	payloadSize := head.remaining - end.properties
	propertiesSize := end.properties - end.id
	switch {
	case payloadSize > r.set.PayloadLimit:
		in.Fault = message.PayloadTooLarge
		in.Size = payloadSize
	case propertiesSize > message.PropertiesLimit:
		in.Fault = message.PropertiesTooLarge
		in.Size = propertiesSize
	case propertiesSize == 3 && body[end.id+1] == packets.PropSubscriptionIdentifier:
		// A filter that has an identifier brings it with every message, so this case is worth reading without the library.
		in.SubscriptionID = int(body[end.id+2])
	case propertiesSize > 1:
		if err := unpackProperties(body[end.id:end.properties], &in); err != nil {
			in.Fault = message.PropertiesMalformed
			in.Size = propertiesSize
		}
	}

	switch {
	case in.Fault != message.NoFault:
		in.Message.Topic = string(body[topicStart:end.topic])
		_, err = r.in.Discard(head.remaining)
	case head.remaining <= smallPacket:
		text := string(body)
		in.Message.Topic = text[topicStart:end.topic]
		in.Message.Payload = text[end.properties:]
		_, err = r.in.Discard(head.remaining)
	default:
		in.Message.Topic = string(body[topicStart:end.topic])
		in.Message.Payload, err = r.readText(end.properties, payloadSize)
	}
	if err != nil {
		return err
	}
	r.noteArrival(&in)
	r.pending = append(r.pending, in)
	return nil
}

// noteArrival gives a message its arrival time, and works out whether it is urgent or redelivered.
func (r *reader) noteArrival(in *message.Incoming) {
	r.now = r.now.Add(1)
	in.Message.Received = r.now
	in.Urgent = r.fullyDelayed
	if !r.conn.hadMessage.Load() {
		r.conn.hadMessage.Store(true)
	}
	if in.Message.Retained {
		r.conn.replaying.Store(true)
	}
	if in.Message.QoS == 0 {
		return
	}
	r.lastWithReceipt = r.now
	windowIsFull := r.window.add(r.conn.acknowledged.Load(), r.now)
	if windowIsFull {
		in.Urgent = true
		r.quickAcks.windowIsFull()
	}
	in.Receipt.Digest = digest(&in.Message)
	in.Redelivered = r.conn.session.receive(&in.Receipt, in.Message.Duplicate)
}

// measure finds the parts of a PUBLISH. It fails if the packet is malformed.
func measure(body []byte, qos byte, hasProperties bool) (end layout, ok bool) {
	if len(body) < topicStart || qos > 2 {
		return end, false
	}
	end.topic = topicStart + int(binary.BigEndian.Uint16(body))
	end.id = end.topic
	if qos > 0 {
		end.id += 2
	}
	end.properties = end.id
	if end.id > len(body) || !hasProperties {
		return end, end.id <= len(body)
	}
	length, n := binary.Uvarint(body[end.id:min(len(body), end.id+maxVarint)])
	end.properties += n + int(length)
	return end, n > 0
}

func unpackProperties(packed []byte, in *message.Incoming) error {
	var properties packets.Properties
	if err := properties.Unpack(bytes.NewBuffer(packed), packets.PUBLISH); err != nil {
		return err
	}
	if id := properties.SubscriptionIdentifier; id != nil {
		in.SubscriptionID = *id
	}
	msg := &in.Message
	msg.ContentType = properties.ContentType
	msg.CorrelationData = string(properties.CorrelationData)
	msg.UserProperties = slices.Grow(msg.UserProperties, len(properties.User))
	for _, property := range properties.User {
		msg.UserProperties = append(msg.UserProperties, message.UserProperty(property))
	}
	return nil
}

// readText passes over skip bytes, and reads size bytes into one allocation.
func (r *reader) readText(skip, size int) (string, error) {
	if _, err := r.in.Discard(skip); err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(size)
	for text.Len() < size {
		part, err := r.in.Peek(min(size-text.Len(), readBuffer))
		if err != nil {
			return "", err
		}
		text.Write(part)
		_, _ = r.in.Discard(len(part)) // What was peeked is there to discard.
	}
	return text.String(), nil
}

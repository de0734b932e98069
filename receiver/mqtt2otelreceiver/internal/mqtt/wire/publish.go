package wire

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/eclipse/paho.golang/packets"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

const (
	// PropertiesLimit is the size of the largest set of properties that is read.
	PropertiesLimit = 128 << 10
	// smallPacket is the size up to which topic and payload share an allocation.
	// Above it, a topic level in an exported attribute would pin too much.
	smallPacket = 1024
)

// Fault is why a message cannot be used.
type Fault byte

// The faults. Such a message has its topic, and must still be acknowledged.
const (
	NoFault Fault = iota
	PayloadTooLarge
	PropertiesTooLarge
	PropertiesMalformed
)

// Publish is a message as it came from the broker.
type Publish struct {
	Message message.Message
	Receipt Receipt
	// Size is the length of topic, properties and payload; with a fault, that of the part at fault.
	Size  int
	Fault Fault
	// Urgent is true if it must not wait for others: it has waited for the pace
	// already, or the broker may send no more until it has acknowledgements.
	Urgent bool
	// Repeat is true for a QoS 2 message that was handed over before. It only needs its acknowledgement.
	Repeat bool
}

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

	p := Publish{Message: message.Message{QoS: qos, Retained: head.flags&1 != 0, Duplicate: head.flags&8 != 0}, Size: head.remaining}
	if qos > 0 {
		p.Receipt = Receipt{conn: r.conn, id: binary.BigEndian.Uint16(body[end.topic:]), qos: qos}
	}
	payloadSize, propertiesSize := head.remaining-end.properties, end.properties-end.id
	switch {
	case payloadSize > r.set.PayloadLimit:
		p.Fault, p.Size = PayloadTooLarge, payloadSize
	case propertiesSize > PropertiesLimit:
		p.Fault, p.Size = PropertiesTooLarge, propertiesSize
	case propertiesSize > 1 && !unpackProperties(body[end.id:end.properties], &p.Message):
		p.Fault, p.Size = PropertiesMalformed, propertiesSize
	}

	switch {
	case p.Fault != NoFault:
		p.Message.Topic = string(body[topicStart:end.topic])
		_, err = r.in.Discard(head.remaining)
	case head.remaining <= smallPacket:
		text := string(body)
		p.Message.Topic, p.Message.Payload = text[topicStart:end.topic], text[end.properties:]
		_, err = r.in.Discard(head.remaining)
	default:
		p.Message.Topic = string(body[topicStart:end.topic])
		p.Message.Payload, err = r.readText(end.properties, payloadSize)
	}
	if err != nil {
		return err
	}

	r.now = r.now.Add(1)
	p.Message.Received = r.now
	p.Urgent = r.delayedRead
	if qos > 0 {
		r.lastAcked = r.now
		p.Urgent = r.window.add(r.conn.acknowledged.Load(), r.now) || r.delayedRead
	}
	if p.Message.Retained {
		r.conn.replaying.Store(true)
	}
	p.Repeat = r.conn.session.receive(&p)
	r.pending = append(r.pending, p)
	return nil
}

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

func unpackProperties(packed []byte, msg *message.Message) (ok bool) {
	var properties packets.Properties
	if properties.Unpack(bytes.NewBuffer(packed), packets.PUBLISH) != nil {
		return false
	}
	msg.ContentType, msg.CorrelationData = properties.ContentType, string(properties.CorrelationData)
	msg.UserProperties = slices.Grow(msg.UserProperties, len(properties.User))
	for _, property := range properties.User {
		msg.UserProperties = append(msg.UserProperties, message.UserProperty(property))
	}
	return true
}

// readText passes over skip bytes, and reads size bytes into one allocation.
func (r *reader) readText(skip, size int) (string, error) {
	var text strings.Builder
	text.Grow(size)
	for {
		if _, err := r.in.Discard(skip); err != nil || text.Len() == size {
			return text.String(), err
		}
		part, err := r.in.Peek(min(size-text.Len(), readBuffer))
		if err != nil {
			return "", err
		}
		skip, _ = text.Write(part)
	}
}

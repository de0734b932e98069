package messages

import (
	"encoding/json"
	"io"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// Write writes a message as one line of JSON, which Read gives back unchanged.
// The line holds no character that could drive a terminal.
func Write(out io.Writer, msg message.Message) error {
	o := object{
		Received: arrival{msg.Received.UTC()}, Topic: msg.Topic, Retain: flag(msg.Retained), Duplicate: flag(msg.Duplicate),
		QoS: msg.QoS, ContentType: msg.ContentType,
	}
	if utf8.ValidString(msg.Payload) {
		o.Payload, _ = json.Marshal(msg.Payload) // Text always marshals.
	} else {
		o.PayloadBase64 = []byte(msg.Payload)
	}
	if utf8.ValidString(msg.CorrelationData) {
		o.CorrelationData = msg.CorrelationData
	} else {
		o.CorrelationDataBase64 = []byte(msg.CorrelationData)
	}
	for _, property := range msg.UserProperties {
		o.UserProperties = append(o.UserProperties, pair(property))
	}
	return WriteJSON(out, o, "")
}

// WriteJSON writes a value and a line break. It also escapes the control and
// invisible characters that JSON allows as they are.
func WriteJSON(out io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(safelog.JSONWriter{Out: out})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

package messages

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// Write writes a message as one line of JSON, which Read gives back unchanged.
// The line holds no character that could drive a terminal.
func Write(out io.Writer, msg message.Message) error {
	o := object{
		Received: msg.Received.UTC(), Topic: msg.Topic, Retain: flag(msg.Retained), Duplicate: flag(msg.Duplicate),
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
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	printable := make([]byte, 0, text.Len())
	for _, char := range text.String() {
		if char == '\n' || strconv.IsPrint(char) {
			printable = utf8.AppendRune(printable, char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			printable = fmt.Appendf(printable, `\u%04x`, unit)
		}
	}
	_, err := out.Write(printable)
	return err
}

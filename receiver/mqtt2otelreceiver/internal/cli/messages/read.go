// Package messages reads and writes files of MQTT messages.
package messages

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// maxLineSize leaves room for a payload well past the default limit, escaped.
const maxLineSize = 64 << 20

// messageLine is one line of a file of messages. Other keys are allowed, for notes.
type messageLine struct {
	Topic          string          `json:"topic"`
	Payload        json.RawMessage `json:"payload"`
	PayloadBase64  []byte          `json:"payload_base64"`
	Retain         bool            `json:"retain"`
	QoS            byte            `json:"qos"`
	ContentType    string          `json:"content_type"`
	UserProperties []pair          `json:"user_properties"`
	Received       time.Time       `json:"received"`
}

// pair is written as ["key", "value"] or as {"key": ..., "value": ...}.
type pair message.UserProperty

func (p *pair) UnmarshalJSON(text []byte) error {
	var both []string
	if json.Unmarshal(text, &both) == nil && len(both) == 2 {
		p.Key, p.Value = both[0], both[1]
		return nil
	}
	if json.Unmarshal(text, (*message.UserProperty)(p)) != nil || p.Key == "" {
		return errors.New(`user_properties must be a list of pairs such as ["key", "value"]`)
	}
	return nil
}

// Read yields the message on each line, or an error that names the line.
func Read(input io.Reader) iter.Seq2[message.Message, error] {
	return func(yield func(message.Message, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, maxLineSize)
		number := 1
		for ; lines.Scan(); number++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			msg, err := parseMessage(lines.Bytes())
			if err != nil {
				err = fmt.Errorf("line %d: %w", number, err)
			}
			if !yield(msg, err) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(message.Message{}, fmt.Errorf("line %d: %w", number, err))
		}
	}
}

func parseMessage(text []byte) (message.Message, error) {
	var line messageLine
	if err := json.Unmarshal(text, &line); err != nil {
		return message.Message{}, fmt.Errorf("not a message as one JSON object: %w", err)
	}
	if (line.Payload == nil) == (line.PayloadBase64 == nil) {
		return message.Message{}, errors.New("a message needs either payload or payload_base64")
	}
	msg := message.Message{
		Topic: line.Topic, Payload: string(line.PayloadBase64), Retained: line.Retain,
		QoS: line.QoS, ContentType: line.ContentType, Received: line.Received,
	}
	// A payload that is JSON may stand in the line as it is.
	if line.Payload != nil && (line.Payload[0] != '"' || json.Unmarshal(line.Payload, &msg.Payload) != nil) {
		msg.Payload = string(line.Payload)
	}
	for _, property := range line.UserProperties {
		msg.UserProperties = append(msg.UserProperties, message.UserProperty(property))
	}
	return msg, CheckTopic(msg.Topic)
}

// CheckTopic refuses a topic to which nobody could publish.
func CheckTopic(topic string) error {
	if topic == "" || strings.ContainsAny(topic, "+#") {
		return fmt.Errorf("the topic %q must be a concrete one, neither empty nor with + or #", topic)
	}
	return nil
}

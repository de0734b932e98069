package messages

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// object is a message in JSON. Other keys are allowed, for notes.
type object struct {
	Received              arrival         `json:"received,omitzero"`
	Topic                 string          `json:"topic"`
	Payload               json.RawMessage `json:"payload,omitempty"`
	PayloadBase64         []byte          `json:"payload_base64,omitempty"`
	Retain                flag            `json:"retain"`
	Duplicate             flag            `json:"dup,omitempty"`
	QoS                   byte            `json:"qos,omitempty"`
	ContentType           string          `json:"content_type,omitempty"`
	CorrelationData       string          `json:"correlation_data,omitempty"`
	CorrelationDataBase64 []byte          `json:"correlation_data_base64,omitempty"`
	UserProperties        []pair          `json:"user_properties,omitempty"`
}

// arrival is written as RFC 3339, and read in every form that a rule's timestamp takes without a layout.
type arrival struct{ time.Time }

func (a *arrival) UnmarshalJSON(text []byte) error {
	if a.Time.UnmarshalJSON(text) == nil {
		return nil
	}
	parser, err := timestamp.NewParser(config.Timestamp{})
	if err != nil {
		return err
	}
	if a.Time, err = parser.ParseAny(value.FromJSON(string(text)), time.Time{}); err != nil {
		return fmt.Errorf("received: %.80s is not a time such as 2026-03-14T09:20:00Z", text)
	}
	return nil
}

// flag is a boolean, which mosquitto_sub writes as 0 or 1.
type flag bool

func (f *flag) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "true", "1":
		*f = true
	case "false", "0", "null":
	default:
		return errors.New("retain and dup must be true, false, 1 or 0")
	}
	return nil
}

// pair is written as ["key", "value"] or as {"key": ..., "value": ...}.
type pair message.UserProperty

func (p pair) MarshalJSON() ([]byte, error) { return json.Marshal([]string{p.Key, p.Value}) }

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

// Parse reads a message from one JSON object.
func Parse(text []byte) (message.Message, error) {
	var o struct {
		object
		mosquittoKeys
	}
	err := json.Unmarshal(text, &o)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrongType.Field != "" {
		key := wrongType.Field[strings.LastIndex(wrongType.Field, ".")+1:]
		return message.Message{}, fmt.Errorf("not a message: %s cannot be this %s", key, wrongType.Value)
	}
	if err != nil {
		return message.Message{}, fmt.Errorf("not a message as one JSON object: %w", err)
	}
	if (o.Payload == nil) == (o.PayloadBase64 == nil) {
		return message.Message{}, errors.New("a message needs either payload or payload_base64")
	}
	msg := message.Message{
		Topic: o.Topic, Payload: string(o.PayloadBase64), Retained: bool(o.Retain), Duplicate: bool(o.Duplicate),
		QoS: o.QoS, ContentType: o.ContentType, Received: o.Received.Time,
		CorrelationData: cmp.Or(o.CorrelationData, string(o.CorrelationDataBase64)),
	}
	if o.Payload != nil {
		msg.Payload = payloadOf(string(o.Payload), o.PayloadLength)
	}
	for _, property := range o.UserProperties {
		msg.UserProperties = append(msg.UserProperties, message.UserProperty(property))
	}
	return msg, errors.Join(o.addTo(&msg), CheckTopic(msg.Topic))
}

// payloadOf reads the value of the key payload. One that is no string stands for its own JSON text.
func payloadOf(text string, length *int) string {
	switch {
	case length != nil && *length == 0:
		return ""
	case length != nil && *length == len(text), !strings.HasPrefix(text, `"`):
		return text
	}
	// Unlike encoding/json, gjson keeps bytes that are not UTF-8.
	return gjson.Parse(text).Str
}

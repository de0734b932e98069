package messages

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// mosquittoStart is how every message starts under -F %j and -F %J.
const mosquittoStart = `{"tst":`

// mosquittoHead matches such a message up to its payload, which comes last.
var mosquittoHead = regexp.MustCompile(`^\{"tst":.*?,"payloadlen":(\d{1,8}),(?:.*?,)??"payload":`)

// mosquittoKeys are the keys that mosquitto_sub adds to a message in JSON.
type mosquittoKeys struct {
	Time          json.RawMessage `json:"tst"`
	PayloadLength *int            `json:"payloadlen"`
	Properties    json.RawMessage `json:"properties"`
}

func (k *mosquittoKeys) addTo(msg *message.Message) error {
	if k.Properties != nil {
		properties := gjson.ParseBytes(k.Properties)
		msg.ContentType = cmp.Or(msg.ContentType, properties.Get("content-type").Str)
		msg.CorrelationData = cmp.Or(msg.CorrelationData, properties.Get("correlation-data").Str)
		// One object, whose keys may repeat, or a list of objects.
		for _, group := range properties.Get("user-properties").Array() {
			for key, value := range group.ForEach {
				msg.UserProperties = append(msg.UserProperties, message.UserProperty{Key: key.Str, Value: value.String()})
			}
		}
	}
	if k.Time == nil || !msg.Received.IsZero() {
		return nil
	}
	tst := gjson.ParseBytes(k.Time)
	if tst.Type == gjson.Number {
		msg.Received = time.Unix(tst.Int(), 0).UTC()
		return nil
	}
	// Some versions write a Z before the offset of their local time.
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z-0700", time.RFC3339} {
		if received, err := time.Parse(layout, tst.Str); err == nil {
			msg.Received = received.UTC()
			return nil
		}
	}
	return fmt.Errorf("tst: %.80q is not a time", tst.Str)
}

// parseLine reads a line of JSON. Under -F %J the payload stands in it as it was sent,
// JSON or not and with its line breaks, so that only payloadlen tells where it ends.
func parseLine(line string, lines *lineReader) (message.Message, error) {
	// Lines that were copied out of an array keep their commas.
	msg, err := Parse([]byte(strings.TrimRight(line, ", \t\r")))
	if err == nil {
		return msg, nil
	}
	head := mosquittoHead.FindStringSubmatch(line)
	if head == nil {
		return msg, err
	}
	length, _ := strconv.Atoi(head[1])
	var rest strings.Builder
	rest.WriteString(line[len(head[0]):])
	for rest.Len() <= min(length, maxMessageSize) {
		more, ok := lines.nextIf(func(line string) bool { return !strings.HasPrefix(line, mosquittoStart) })
		if !ok {
			break
		}
		rest.WriteString("\n" + more)
	}
	payload, closed := strings.CutSuffix(strings.TrimSuffix(rest.String(), "\r"), "}")
	if !closed || len(payload) != length {
		return msg, err
	}
	msg, err = Parse([]byte(head[0] + "null}"))
	msg.Payload = payload
	return msg, err
}

// parseVerbose reads what mosquitto_sub -v prints: the topic, a space and the payload.
func parseVerbose(line string, lines *lineReader) (message.Message, error) {
	line = strings.TrimSuffix(line, "\r")
	topic, payload, found := strings.Cut(line, " ")
	if !found {
		return message.Message{}, errors.New("not a message: expected a JSON object, or a topic, a space and a payload")
	}
	// A topic may hold spaces too. That shows only where a JSON object follows it.
	if i := strings.Index(line, ` {"`); i > len(topic) && !opensDocument(payload) && json.Valid([]byte(line[i:])) {
		topic, payload = line[:i], line[i+1:]
	}
	if payload == "(null)" {
		payload = ""
	}
	if opensDocument(payload) && strings.ContainsAny(payload[len(payload)-1:], "{[,") {
		payload = readIndented(payload, lines)
	}
	return message.Message{Topic: topic, Payload: payload}, CheckTopic(topic)
}

func opensDocument(payload string) bool { return strings.IndexAny(payload, "{[") == 0 }

// readIndented adds the further lines of a JSON payload that has line breaks.
func readIndented(first string, lines *lineReader) string {
	var payload strings.Builder
	payload.WriteString(first)
	for closed := false; !closed && payload.Len() < maxMessageSize; {
		line, ok := lines.nextIf(func(line string) bool { return strings.IndexAny(line, " \t\"{}]") == 0 })
		if !ok {
			break
		}
		line = strings.TrimSuffix(line, "\r")
		payload.WriteString("\n" + line)
		closed = line == "}" || line == "]"
	}
	return payload.String()
}

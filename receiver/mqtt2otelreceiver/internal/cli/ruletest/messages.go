package ruletest

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// startTime is the arrival of a case's first message, unless the case gives a time.
// It is fixed so that a test gives the same result every day.
var startTime = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// gap is how long after the one before it a message with no time arrives.
const gap = time.Millisecond

var (
	// textKeys are the keys of a message whose scalars are taken as they are spelled.
	textKeys    = []string{"topic", "payload", "payload_base64", "content_type", "correlation_data", "correlation_data_base64"}
	messageKeys = slices.Concat(textKeys, []string{"received", "retain", "dup", "qos", "user_properties"})

	leadingZero = regexp.MustCompile(`^0\d`)
)

// parseMessages reads a case's list of messages, or the message file that it names.
func (f *file) parseMessages(testCase *yaml.Node) ([]message.Message, error) {
	node := valueOf(testCase, "messages")
	var list []message.Message
	var err error
	switch {
	case isNull(node):
	case node.Kind == yaml.ScalarNode:
		list, err = readMessageFile(f.resolvePath(node.Value))
		if err != nil {
			return nil, f.errorAt(node, "messages: %v", err)
		}
	case node.Kind == yaml.SequenceNode:
		for _, entry := range node.Content {
			msg, err := f.parseMessage(resolve(entry))
			if err != nil {
				return nil, err
			}
			list = append(list, msg)
		}
	default:
		return nil, f.errorAt(node, "messages must be a list; start each message with a dash")
	}
	if len(list) == 0 {
		return nil, f.errorAt(testCase, "the case has no messages; give a list of them, or the path of a message file")
	}
	setArrivals(list)
	return list, nil
}

func readMessageFile(path string) ([]message.Message, error) {
	input, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	var list []message.Message
	for msg, err := range messages.Read(input) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		list = append(list, msg)
	}
	return list, nil
}

func (f *file) parseMessage(node *yaml.Node) (message.Message, error) {
	if err := f.checkKeys(node, "a message", messageKeys...); err != nil {
		return message.Message{}, err
	}
	var members []string
	for _, field := range fieldsOf(node) {
		key := field.key.Value
		value := toJSON(field.value)
		if field.value.Kind == yaml.ScalarNode && slices.Contains(textKeys, key) {
			value = quote(field.value.Value)
		}
		members = append(members, quote(key)+":"+value)
	}
	msg, err := messages.Parse([]byte("{" + strings.Join(members, ",") + "}"))
	if err != nil {
		return msg, f.errorAt(node, "%v", err)
	}
	return msg, nil
}

// setArrivals gives a time to the messages that have none.
func setArrivals(list []message.Message) {
	next := startTime
	firstTimed := slices.IndexFunc(list, func(msg message.Message) bool { return !msg.Received.IsZero() })
	if firstTimed >= 0 {
		next = list[firstTimed].Received.Add(-time.Duration(firstTimed) * gap)
	}
	for i := range list {
		if list[i].Received.IsZero() {
			list[i].Received = next
		}
		next = list[i].Received.Add(gap)
	}
}

// toJSON keeps the order of keys and the spelling of numbers, since rules can see both.
func toJSON(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		for _, field := range fieldsOf(node) {
			parts = append(parts, quote(field.key.Value)+":"+toJSON(field.value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case yaml.SequenceNode:
		for _, entry := range node.Content {
			parts = append(parts, toJSON(resolve(entry)))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	// YAML would read a serial number such as 010 as octal.
	if node.Tag == "!!str" || node.Tag == "!!timestamp" || leadingZero.MatchString(node.Value) {
		return quote(node.Value)
	}
	if json.Valid([]byte(node.Value)) {
		return node.Value
	}
	var value any
	_ = node.Decode(&value) // The whole document has been decoded before.
	text, err := json.Marshal(value)
	if err != nil {
		return quote(node.Value)
	}
	return string(text)
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // Text always encodes.
	return strings.TrimSuffix(quoted.String(), "\n")
}

package ruletest

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// Write returns a test file with one case, which expects that the rules in ruleFile make outputs of the messages sent.
func Write(ruleFile, name string, sent []message.Message, outputs explain.Outputs) (string, error) {
	type writtenCase struct {
		Name     string       `yaml:"name"`
		Messages []*yaml.Node `yaml:"messages"`
		Expect   *yaml.Node   `yaml:"expect"`
	}
	written := writtenCase{Name: name}
	for _, msg := range sent {
		node, err := messageNode(msg)
		if err != nil {
			return "", err
		}
		written.Messages = append(written.Messages, node)
	}
	var err error
	written.Expect, err = expectNode(outputs)
	if err != nil {
		return "", err
	}
	var document yaml.Node
	err = document.Encode(struct {
		RuleFiles []string      `yaml:"rule_files,flow"`
		Tests     []writtenCase `yaml:"tests"`
	}{[]string{ruleFile}, []writtenCase{written}})
	if err != nil {
		return "", err
	}
	return encode(&document)
}

func messageNode(msg message.Message) (*yaml.Node, error) {
	var line bytes.Buffer
	if err := messages.Write(&line, msg); err != nil {
		return nil, err
	}
	var fields struct {
		Topic                 string     `json:"topic" yaml:"topic"`
		Payload               *quoted    `json:"payload" yaml:"payload,omitempty"`
		PayloadBase64         string     `json:"payload_base64" yaml:"payload_base64,omitempty"`
		Received              string     `json:"received" yaml:"received"`
		Retain                bool       `json:"retain" yaml:"retain,omitempty"`
		Duplicate             bool       `json:"dup" yaml:"dup,omitempty"`
		QoS                   int        `json:"qos" yaml:"qos,omitempty"`
		ContentType           string     `json:"content_type" yaml:"content_type,omitempty"`
		CorrelationData       string     `json:"correlation_data" yaml:"correlation_data,omitempty"`
		CorrelationDataBase64 string     `json:"correlation_data_base64" yaml:"correlation_data_base64,omitempty"`
		UserProperties        [][]string `json:"user_properties" yaml:"user_properties,omitempty,flow"`
	}
	if err := json.Unmarshal(line.Bytes(), &fields); err != nil {
		return nil, err
	}
	node := &yaml.Node{}
	return node, node.Encode(fields)
}

// quoted is text that is written in quotes, so that all its white space is kept.
type quoted string

// MarshalYAML implements yaml.Marshaler.
func (q quoted) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: string(q), Style: yaml.SingleQuotedStyle}
	if strings.ContainsFunc(node.Value, func(char rune) bool { return !strconv.IsPrint(char) }) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node, nil
}

// expectNode always lists the points, so that a case of a rule that gives nothing still expects something.
func expectNode(outputs explain.Outputs) (*yaml.Node, error) {
	expect := &yaml.Node{Kind: yaml.MappingNode}
	for _, kind := range listKinds {
		results, err := kind.results(outputs)
		if err != nil {
			return nil, err
		}
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, r := range results {
			if !r.optional {
				list.Content = append(list.Content, r.brief)
			}
		}
		if len(list.Content) > 0 || kind.key == "points" {
			setField(expect, kind.key, list)
		}
	}
	return expect, nil
}

package configyaml

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// referenceTag marks, until it is printed, a value that the Collector is meant to expand.
const referenceTag = "!reference"

// These keys also stand only until the config is printed.
const (
	commentKey     = "#"
	nestedLoopsKey = "for_each*"
)

// Quoted is a topic or an expression, which is always printed in quotes.
type Quoted string

// MarshalYAML implements yaml.Marshaler.
func (q Quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.SingleQuotedStyle, Value: string(q)}, nil
}

// Setting is fixed text, or a reference to an environment variable.
type Setting struct {
	text        string
	isReference bool
}

// Text returns a Setting that the Collector reads as exactly this text.
func Text(text string) Setting { return Setting{text: text} }

// Env returns a Setting that the Collector takes from a variable. The fallback may be empty.
func Env(variable, fallback string) Setting {
	return Setting{text: "${env:" + strings.TrimSuffix(variable+":-"+fallback, ":-") + "}", isReference: true}
}

// IsZero implements yaml.IsZeroer.
func (s Setting) IsZero() bool { return s.text == "" }

// MarshalYAML implements yaml.Marshaler.
func (s Setting) MarshalYAML() (any, error) {
	if s.isReference {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: referenceTag, Value: s.text}, nil
	}
	return s.text, nil
}

// MarshalYAML implements yaml.Marshaler.
func (t Topic) MarshalYAML() (any, error) {
	if len(t.Vars) == 0 {
		return t.Filter.MarshalYAML()
	}
	type withVars Topic
	return withVars(t), nil
}

// Render prints a config.
func Render(config Collector) ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(config); err != nil {
		return nil, err
	}
	tidy(&root)
	if config.Compact {
		compact(&root)
	}
	document := yaml.Node{
		Kind: yaml.DocumentNode, Content: []*yaml.Node{&root}, HeadComment: comment(config.Header), FootComment: comment(config.Footer),
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(&document)
	return escapeUnprintable(out.String()), err
}

func isUnprintable(char rune) bool { return char != '\n' && !strconv.IsPrint(char) }

// escapeUnprintable escapes what YAML allows as it is, but could drive a terminal. tidy has put it in double quotes.
func escapeUnprintable(text string) (escaped []byte) {
	for _, char := range text {
		switch {
		case !isUnprintable(char):
			escaped = utf8.AppendRune(escaped, char)
		case char <= math.MaxUint16:
			escaped = fmt.Appendf(escaped, `\u%04X`, char)
		default:
			escaped = fmt.Appendf(escaped, `\U%08X`, char)
		}
	}
	return escaped
}

// tidy keeps confmap from expanding a $ in a value, and puts each attribute and table row on one line.
func tidy(node *yaml.Node) {
	if node.Tag == referenceTag {
		node.Tag, node.Style = "", 0
	} else if strings.Contains(node.Value, "$$") || strings.Contains(node.Value, "${") {
		node.Value = strings.ReplaceAll(node.Value, "$", "$$")
	}
	if node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Value == commentKey {
		node.HeadComment, node.Content = comment(node.Content[1].Value), node.Content[2:]
	}
	for i, child := range node.Content {
		if strings.ContainsFunc(child.Value, isUnprintable) {
			child.Style = yaml.DoubleQuotedStyle
		}
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey {
			if child.Value == nestedLoopsKey {
				child.Value = "for_each"
			}
			continue
		}
		if node.Kind == yaml.SequenceNode && len(child.Content) > 0 && slices.Contains([]string{"key", "from"}, child.Content[0].Value) {
			child.Style = yaml.FlowStyle
		}
		tidy(child)
	}
}

// comment makes each line of text a comment that nothing in it can end.
func comment(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSpace("# "+safelog.Text(strings.TrimSuffix(line, "\n"))))
	}
	return strings.Join(lines, "\n")
}

var zeroParts = regexp.MustCompile(`(h)0m0s$|(m)0s$`)

func compact(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 0 {
			compact(child)
			continue
		}
		switch key := node.Content[i-1].Value; {
		case key == "hold" || key == "retry_after":
			child.Value = zeroParts.ReplaceAllString(child.Value, "$1$2")
		case key == "topics" && len(child.Content) == 1, key == "timestamp":
			child.Style = yaml.FlowStyle
		case key == "items":
			for _, item := range child.Content {
				item.Style = yaml.FlowStyle
			}
		}
		compact(child)
	}
}

package configyaml

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/configtls"
	"go.yaml.in/yaml/v3"
)

// Collector is a whole config. Each map is keyed by component ID.
type Collector struct {
	Receivers map[string]Keys
	Exporters map[string]Keys
	Pipelines map[string]Pipeline
	// Header and Footer are comments before and after the config.
	Header, Footer string
	// Compact prints each item on one line.
	Compact bool
}

// Pipeline leads receivers to exporters.
type Pipeline struct {
	Receivers []string `mapstructure:"receivers"`
	Exporters []string `mapstructure:"exporters"`
}

// OTLPExporter holds the keys that the exporters otlp_grpc and otlp_http share.
type OTLPExporter struct {
	Endpoint string                 `mapstructure:"endpoint"`
	TLS      configtls.ClientConfig `mapstructure:"tls"`
	Headers  map[string]string      `mapstructure:"headers"`
	Timeout  time.Duration          `mapstructure:"timeout"`
}

// Keys turns off the exporter's queue and retries. A queue accepts data before the backend has, and loses it at a restart.
func (e OTLPExporter) Keys() Keys {
	keys := Changed(e, OTLPExporter{})
	off := NewKeys()
	off.Set("enabled", false)
	off.node.Style = yaml.FlowStyle
	keys.Set("sending_queue", off)
	queueKey := keys.node.Content[keys.valueIndex("sending_queue")-1]
	queueKey.HeadComment = comment("With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.")
	keys.Set("retry_on_failure", off)
	return keys
}

// Render prints the config.
func (c Collector) Render() ([]byte, error) {
	root := NewKeys()
	root.Set("receivers", c.Receivers)
	root.Set("exporters", c.Exporters)
	root.Set("service", map[string]map[string]Pipeline{"pipelines": c.Pipelines})
	if c.Compact {
		compact(root.node)
	}
	text, err := render(&yaml.Node{
		Kind:        yaml.DocumentNode,
		Content:     []*yaml.Node{root.node},
		HeadComment: comment(c.Header),
		FootComment: comment(c.Footer),
	})
	return []byte(text), err
}

func render(node *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(node)
	return escapeUnprintable(out.String()), err
}

// comment makes each line of text a comment. It escapes the other line breaks of YAML, which would end the comment.
func comment(text string) string {
	var lines []string
	for line := range strings.Lines(escapeUnprintable(text)) {
		lines = append(lines, strings.TrimSpace("# "+line))
	}
	return strings.Join(lines, "\n")
}

// escapeUnprintable escapes the characters that could drive a terminal. In a value, they stand in double quotes.
func escapeUnprintable(text string) string {
	var escaped strings.Builder
	for _, char := range text {
		switch {
		case char == '\n' || strconv.IsPrint(char):
			escaped.WriteRune(char)
		case char <= math.MaxUint16:
			fmt.Fprintf(&escaped, `\u%04X`, char)
		default:
			fmt.Fprintf(&escaped, `\U%08X`, char)
		}
	}
	return escaped.String()
}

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
	// OmitStorage leaves out the extension in which the receivers keep their state.
	OmitStorage bool
}

// storageID names that extension, as the examples do, so that their configs can be combined.
const storageID = "file_storage"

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
	queueKey.HeadComment = comment("With no queue, a message is acknowledged only once the backend has its data. " +
		"The receiver does the retries.")
	keys.Set("retry_on_failure", off)
	return keys
}

// Render prints the config.
func (c Collector) Render() ([]byte, error) {
	root := NewKeys()
	service := NewKeys()
	root.Set("receivers", c.receivers())
	root.Set("exporters", c.Exporters)
	if !c.OmitStorage {
		root.Set("extensions", map[string]Keys{storageID: fileStorage()})
		service.Set("extensions", []string{storageID})
	}
	service.Set("pipelines", c.Pipelines)
	root.Set("service", service)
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

func (c Collector) receivers() map[string]Keys {
	if c.OmitStorage {
		return c.Receivers
	}
	receivers := map[string]Keys{}
	for id, keys := range c.Receivers {
		receivers[id] = NewKeys()
		receivers[id].Set("storage", storageID)
		receivers[id].Append(keys)
	}
	return receivers
}

func fileStorage() Keys {
	keys := NewKeys()
	keys.SetFromEnv("directory", "MQTT2OTEL_DATA", "./mqtt2otel-data")
	keys.Set("create_directory", true)
	return keys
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

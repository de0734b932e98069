package translate

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// These types are the Collector's config as it is printed: keys in the order
// that a person would write them, and no defaults.

type collector struct {
	Receivers  map[string]*receiver `yaml:"receivers"`
	Processors map[string]batch     `yaml:"processors,omitempty"`
	Exporters  map[string]exporter  `yaml:"exporters"`
	Service    struct {
		Pipelines map[string]pipeline `yaml:"pipelines"`
	} `yaml:"service"`
}

type pipeline struct {
	Receivers  []string `yaml:"receivers,flow"`
	Processors []string `yaml:"processors,flow,omitempty"`
	Exporters  []string `yaml:"exporters,flow"`
}

type batch struct {
	Timeout time.Duration `yaml:"timeout"`
}

type exporter struct {
	Endpoint string            `yaml:"endpoint"`
	TLS      tlsClient         `yaml:"tls,omitempty"`
	Headers  map[string]string `yaml:"headers,omitempty"`
	Timeout  time.Duration     `yaml:"timeout,omitempty"`
}

type tlsClient struct {
	Insecure   bool   `yaml:"insecure,omitempty"`
	CAFile     string `yaml:"ca_file,omitempty"`
	CertFile   string `yaml:"cert_file,omitempty"`
	KeyFile    string `yaml:"key_file,omitempty"`
	MinVersion string `yaml:"min_version,omitempty"`
}

type receiver struct {
	Endpoint        string              `yaml:"endpoint,omitempty"`
	ProtocolVersion string              `yaml:"protocol_version,omitempty"`
	ClientID        string              `yaml:"client_id,omitempty"`
	Username        string              `yaml:"username,omitempty"`
	Password        string              `yaml:"password,omitempty"`
	TLS             tlsClient           `yaml:"tls,omitempty"`
	SharedGroup     string              `yaml:"shared_group,omitempty"`
	Temporality     string              `yaml:"temporality,omitempty"`
	Lookups         map[string][]lookup `yaml:"lookups,omitempty"`
	Metrics         []rule              `yaml:"metrics,omitempty"`
	Logs            []rule              `yaml:"logs,omitempty"`
}

type lookup struct {
	From string `yaml:"from"`
	To   string `yaml:"to"`
}

// rule is a metric rule if it has items, and otherwise a log rule.
type rule struct {
	Name               string        `yaml:"name"`
	Topics             []topicEntry  `yaml:"topics"`
	Retained           string        `yaml:"retained,omitempty"`
	Decode             decode        `yaml:"decode,flow,omitempty"`
	ForEach            quoted        `yaml:"for_each,omitempty"`
	Where              quoted        `yaml:"where,omitempty"`
	Body               quoted        `yaml:"body,omitempty"`
	Severity           quoted        `yaml:"severity,omitempty"`
	MinSeverity        string        `yaml:"min_severity,omitempty"`
	Timestamp          timestamp     `yaml:"timestamp,omitempty"`
	AttributesFrom     []quoted      `yaml:"attributes_from,omitempty"`
	Attributes         []attribute   `yaml:"attributes,omitempty"`
	Items              []item        `yaml:"items,omitempty"`
	ResourceAttributes []attribute   `yaml:"resource_attributes,omitempty"`
	Scope              scope         `yaml:"scope,flow"`
	ErrorHandling      errorHandling `yaml:"error_handling,omitempty"`
}

type topicEntry struct {
	Filter quoted            `yaml:"filter"`
	Vars   map[string]string `yaml:"vars,flow"`
}

type decode struct {
	Format string `yaml:"format"`
}

type timestamp struct {
	Value quoted `yaml:"value"`
}

type attribute struct {
	Key      string  `yaml:"key"`
	Literal  *string `yaml:"literal,omitempty"`
	Value    quoted  `yaml:"value,omitempty"`
	Optional bool    `yaml:"optional,omitempty"`
}

type scope struct {
	Name       string      `yaml:"name"`
	Version    string      `yaml:"version,omitempty"`
	Attributes []attribute `yaml:"attributes,omitempty"`
}

type errorHandling struct {
	BlockTopics       *bool `yaml:"block_topics,omitempty"`
	DeactivateItems   *bool `yaml:"deactivate_items,omitempty"`
	DeactivateRules   *bool `yaml:"deactivate_rules,omitempty"`
	BlockedTopicLimit *int  `yaml:"blocked_topic_limit,omitempty"`
	LogMessageDetails *bool `yaml:"log_message_details,omitempty"`
}

type shape struct {
	Name            string    `yaml:"name,omitempty"`
	NameFrom        quoted    `yaml:"name_from,omitempty"`
	Description     *string   `yaml:"description,omitempty"`
	DescriptionFrom quoted    `yaml:"description_from,omitempty"`
	Unit            *string   `yaml:"unit,omitempty"`
	UnitFrom        quoted    `yaml:"unit_from,omitempty"`
	Type            string    `yaml:"type,omitempty"`
	Monotonic       *bool     `yaml:"monotonic,omitempty"`
	Buckets         []float64 `yaml:"buckets,flow,omitempty"`
	Value           quoted    `yaml:"value,omitempty"`
	ValueType       string    `yaml:"value_type,omitempty"`
}

type item struct {
	Flatten      quoted        `yaml:"flatten,omitempty"`
	Separator    *string       `yaml:"separator,omitempty"`
	NameOnly     bool          `yaml:"name_only,omitempty"`
	Shape        shape         `yaml:",inline"`
	Hold         time.Duration `yaml:"hold,omitempty"`
	HoldInterval time.Duration `yaml:"hold_interval,omitempty"`
	Attributes   []attribute   `yaml:"attributes,omitempty"`
	Overrides    []override    `yaml:"overrides,omitempty"`
}

type override struct {
	Where            quoted      `yaml:"where,omitempty"`
	Drop             bool        `yaml:"drop,omitempty"`
	Shape            shape       `yaml:",inline"`
	ClearAttributes  bool        `yaml:"clear_attributes,omitempty"`
	RemoveAttributes []string    `yaml:"remove_attributes,flow,omitempty"`
	Attributes       []attribute `yaml:"attributes,omitempty"`
	Log              logLine     `yaml:"log,omitempty"`
}

type logLine struct {
	Message quoted `yaml:"message"`
	Level   string `yaml:"level"`
}

// quoted is a topic or an expression, which is always printed in quotes.
type quoted string

func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.SingleQuotedStyle, Value: string(q)}, nil
}

func (t topicEntry) MarshalYAML() (any, error) {
	if len(t.Vars) == 0 {
		return t.Filter.MarshalYAML()
	}
	type withVars topicEntry
	return withVars(t), nil
}

func render(config any) ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(config); err != nil {
		return nil, err
	}
	tidy(&root)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(&root)
	return out.Bytes(), err
}

// tidy keeps confmap from expanding a $ in a value, and puts each attribute and table row on one line.
func tidy(node *yaml.Node) {
	if strings.Contains(node.Value, "$$") || strings.Contains(node.Value, "${") {
		node.Value = strings.ReplaceAll(node.Value, "$", "$$")
	}
	for i, child := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; isKey {
			continue
		}
		if node.Kind == yaml.SequenceNode && len(child.Content) > 0 && slices.Contains([]string{"key", "from"}, child.Content[0].Value) {
			child.Style = yaml.FlowStyle
		}
		tidy(child)
	}
}

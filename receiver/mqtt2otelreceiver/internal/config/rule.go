package config

import (
	"fmt"

	"go.opentelemetry.io/collector/confmap"
)

// Rule holds the keys that metric rules and log rules share.
type Rule struct {
	Name   string      `mapstructure:"name,omitempty"`
	Topics List[Topic] `mapstructure:"topics,omitempty"`
	// Retained is accept or ignore.
	Retained           string           `mapstructure:"retained,omitempty"`
	Decode             Decode           `mapstructure:"decode,omitempty"`
	ForEach            Expression       `mapstructure:"for_each,omitempty"`
	Where              Expression       `mapstructure:"where,omitempty"`
	Timestamp          Timestamp        `mapstructure:"timestamp,omitempty"`
	Attributes         []Attribute      `mapstructure:"attributes,omitempty"`
	AttributesFrom     List[Expression] `mapstructure:"attributes_from,omitempty"`
	ResourceAttributes []Attribute      `mapstructure:"resource_attributes,omitempty"`
	Scope              Scope            `mapstructure:"scope,omitempty"`
	ErrorHandling      ErrorHandling    `mapstructure:"error_handling,omitempty"`
}

// MetricRule turns a message into points, by its items.
type MetricRule struct {
	Rule  Rule   `mapstructure:",squash"`
	Items []Item `mapstructure:"items,omitempty"`
}

// LogRule turns a message into a log record.
type LogRule struct {
	Rule        Rule       `mapstructure:",squash"`
	Body        Expression `mapstructure:"body,omitempty"`
	Severity    Expression `mapstructure:"severity,omitempty"`
	MinSeverity Text       `mapstructure:"min_severity,omitempty"`
}

// Topic is a topic pattern, typed alone or with variables.
type Topic struct {
	Filter Text            `mapstructure:"filter,omitempty"`
	Vars   map[string]Text `mapstructure:"vars,omitempty"`
}

// Decode says how a payload becomes `data`.
type Decode struct {
	Format           string `mapstructure:"format,omitempty"`
	Pattern          string `mapstructure:"pattern,omitempty"`
	Charset          string `mapstructure:"charset,omitempty"`
	DecimalSeparator string `mapstructure:"decimal_separator,omitempty"`
	GroupSeparator   string `mapstructure:"group_separator,omitempty"`
	Delimiter        string `mapstructure:"delimiter,omitempty"`
	Columns          []Text `mapstructure:"columns,omitempty"`
	// Extensions is the folder of HiveMQ extension configs.
	Extensions string `mapstructure:"extensions,omitempty"`
	// Optional skips a payload that does not fit, in place of failing.
	Optional bool `mapstructure:"optional,omitempty"`
}

// Timestamp says where a message's time is and how it is written.
type Timestamp struct {
	Value    Expression `mapstructure:"value,omitempty"`
	Layout   string     `mapstructure:"layout,omitempty"`
	Location string     `mapstructure:"location,omitempty"`
	Unit     string     `mapstructure:"unit,omitempty"`
}

// Attribute is a key with either an expression or a literal.
type Attribute struct {
	Key   string     `mapstructure:"key,omitempty"`
	Value Expression `mapstructure:"value,omitempty"`
	// Literal is any YAML scalar, and keeps its type.
	Literal  any  `mapstructure:"literal,omitempty"`
	Optional bool `mapstructure:"optional,omitempty"`
}

// Scope is the instrumentation scope of a rule's output.
type Scope struct {
	Name       string      `mapstructure:"name,omitempty"`
	Version    string      `mapstructure:"version,omitempty"`
	Attributes []Attribute `mapstructure:"attributes,omitempty"`
}

// Unmarshal implements confmap.Unmarshaler, to name the rule in errors.
func (r *MetricRule) Unmarshal(conf *confmap.Conf) error {
	return named("rule", conf, conf.Unmarshal(r))
}

// Unmarshal implements confmap.Unmarshaler, to name the rule in errors.
func (r *LogRule) Unmarshal(conf *confmap.Conf) error {
	return named("rule", conf, conf.Unmarshal(r))
}

// UnmarshalScalar implements confmap.ScalarUnmarshaler.
func (t *Topic) UnmarshalScalar(value confmap.ScalarValue) error {
	if _, isDecoded := value.GetRaw().(Topic); isDecoded {
		return confmap.ErrValueNotApplicable
	}
	return t.Filter.UnmarshalScalar(value)
}

func named(kind string, conf *confmap.Conf, err error) error {
	if name, ok := conf.Get("name").(string); ok && err != nil {
		return fmt.Errorf("%s %q: %w", kind, name, err)
	}
	return err
}

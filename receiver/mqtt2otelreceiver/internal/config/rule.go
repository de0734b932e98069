package config

import (
	"fmt"

	"go.opentelemetry.io/collector/confmap"
)

// Rule holds the keys that metric rules and log rules share.
type Rule struct {
	Name   string      `mapstructure:"name"`
	Topics List[Topic] `mapstructure:"topics"`
	// Retained is accept or ignore.
	Retained           string           `mapstructure:"retained"`
	Decode             Decode           `mapstructure:"decode"`
	ForEach            Expression       `mapstructure:"for_each"`
	Where              Expression       `mapstructure:"where"`
	Timestamp          Timestamp        `mapstructure:"timestamp"`
	Attributes         []Attribute      `mapstructure:"attributes"`
	AttributesFrom     List[Expression] `mapstructure:"attributes_from"`
	ResourceAttributes []Attribute      `mapstructure:"resource_attributes"`
	Scope              Scope            `mapstructure:"scope"`
	ErrorHandling      ErrorHandling    `mapstructure:"error_handling"`
}

// MetricRule turns a message into points, by its items.
type MetricRule struct {
	Rule  Rule   `mapstructure:",squash"`
	Items []Item `mapstructure:"items"`
}

// LogRule turns a message into a log record.
type LogRule struct {
	Rule        Rule       `mapstructure:",squash"`
	Body        Expression `mapstructure:"body"`
	Severity    Expression `mapstructure:"severity"`
	MinSeverity Text       `mapstructure:"min_severity"`
}

// Topic is a topic pattern, typed alone or with variables.
type Topic struct {
	Filter Text            `mapstructure:"filter"`
	Vars   map[string]Text `mapstructure:"vars"`
}

// Decode says how a payload becomes `data`.
type Decode struct {
	Format           string `mapstructure:"format"`
	Pattern          string `mapstructure:"pattern"`
	Charset          string `mapstructure:"charset"`
	DecimalSeparator string `mapstructure:"decimal_separator"`
	GroupSeparator   string `mapstructure:"group_separator"`
	Delimiter        string `mapstructure:"delimiter"`
	Columns          []Text `mapstructure:"columns"`
	// Extensions is the folder of HiveMQ extension configs.
	Extensions string `mapstructure:"extensions"`
	// Optional skips a payload that does not fit, in place of failing.
	Optional bool `mapstructure:"optional"`
}

// Timestamp says where a message's time is and how it is written.
type Timestamp struct {
	Value    Expression `mapstructure:"value"`
	Layout   string     `mapstructure:"layout"`
	Location string     `mapstructure:"location"`
	Unit     string     `mapstructure:"unit"`
}

// Attribute is a key with either an expression or a literal.
type Attribute struct {
	Key   string     `mapstructure:"key"`
	Value Expression `mapstructure:"value"`
	// Literal is any YAML scalar, and keeps its type.
	Literal  any  `mapstructure:"literal"`
	Optional bool `mapstructure:"optional"`
}

// Scope is the instrumentation scope of a rule's output.
type Scope struct {
	Name       string      `mapstructure:"name"`
	Version    string      `mapstructure:"version"`
	Attributes []Attribute `mapstructure:"attributes"`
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

package config

import (
	"time"

	"go.opentelemetry.io/collector/confmap"
)

// Rule holds the keys that rules of every signal share.
type Rule struct {
	Name   string      `mapstructure:"name,omitempty"`
	Topics List[Topic] `mapstructure:"topics,omitempty"`
	// Retained is accept or ignore.
	Retained string `mapstructure:"retained,omitempty"`
	Decode   Decode `mapstructure:"decode,omitempty"`
	// ForEach lists nested loops, the outermost first.
	ForEach List[Expression] `mapstructure:"for_each,omitempty"`
	// Encoding is otlp_proto, otlp_json or the ID of an encoding extension.
	Encoding           string           `mapstructure:"encoding,omitempty"`
	Where              Expression       `mapstructure:"where,omitempty"`
	Timestamp          Timestamp        `mapstructure:"timestamp,omitempty"`
	Attributes         []Attribute      `mapstructure:"attributes,omitempty"`
	AttributesFrom     List[Expression] `mapstructure:"attributes_from,omitempty"`
	ResourceAttributes []Attribute      `mapstructure:"resource_attributes,omitempty"`
	Scope              Scope            `mapstructure:"scope,omitempty"`
	ErrorHandling      ErrorHandling    `mapstructure:"error_handling,omitempty"`
	// ShardBy names the captures whose values choose a message's shard.
	ShardBy List[string] `mapstructure:"shard_by,omitempty"`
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
	// Span is the key, in SpanGroup, of the span whose IDs the record gets.
	Span      Expression `mapstructure:"span,omitempty"`
	SpanGroup string     `mapstructure:"span_group,omitempty"`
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
	SkipLines        int    `mapstructure:"skip_lines,omitempty"`
	// Compression is gzip, zlib, deflate or zstd.
	Compression string `mapstructure:"compression,omitempty"`
	// Schema is a .proto file or a descriptor set, and Message the full name of a message in it.
	Schema      string       `mapstructure:"schema,omitempty"`
	Message     string       `mapstructure:"message,omitempty"`
	ImportPaths List[string] `mapstructure:"import_paths,omitempty"`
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
	// MaxAhead and MaxBehind say how far from the arrival a time is believed.
	MaxAhead  *time.Duration `mapstructure:"max_ahead,omitempty"`
	MaxBehind *time.Duration `mapstructure:"max_behind,omitempty"`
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

// HasLoops reports whether for_each is set. Empty text, as an unset variable gives, does not count.
func (r *Rule) HasLoops() bool {
	return len(r.ForEach) > 1 || len(r.ForEach) == 1 && r.ForEach[0] != ""
}

// UnmarshalScalar implements confmap.ScalarUnmarshaler.
func (t *Topic) UnmarshalScalar(value confmap.ScalarValue) error {
	if _, isDecoded := value.GetRaw().(Topic); isDecoded {
		return confmap.ErrValueNotApplicable
	}
	return t.Filter.UnmarshalScalar(value)
}

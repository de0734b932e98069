// Package configyaml prints a Collector config as a person would write it:
// keys in their usual order, no defaults, and topics and expressions in quotes.
package configyaml

import "time"

// Collector is a whole config.
type Collector struct {
	Receivers  map[string]*Receiver `yaml:"receivers"`
	Processors map[string]Batch     `yaml:"processors,omitempty"`
	Exporters  map[string]Exporter  `yaml:"exporters"`
	Service    struct {
		Pipelines map[string]Pipeline `yaml:"pipelines"`
	} `yaml:"service"`
	// Header and Footer are comments before and after the config.
	Header, Footer string `yaml:"-"`
	// Compact prints each item on one line, and durations without their zero parts.
	Compact bool `yaml:"-"`
}

// Pipeline leads receivers to exporters.
type Pipeline struct {
	Receivers  []string `yaml:"receivers,flow"`
	Processors []string `yaml:"processors,flow,omitempty"`
	Exporters  []string `yaml:"exporters,flow"`
}

// Batch is the batch processor.
type Batch struct {
	Timeout time.Duration `yaml:"timeout"`
}

// Exporter is an OTLP exporter.
type Exporter struct {
	Endpoint Setting           `yaml:"endpoint"`
	TLS      TLS               `yaml:"tls,omitempty"`
	Headers  map[string]string `yaml:"headers,omitempty"`
	Timeout  time.Duration     `yaml:"timeout,omitempty"`
	Queue    Queue             `yaml:"sending_queue,omitempty"`
}

// Queue is an exporter's sending queue.
type Queue struct {
	Batch QueueBatch `yaml:"batch,flow"`
}

// QueueBatch says how a queue gathers data into requests.
type QueueBatch struct {
	FlushTimeout time.Duration `yaml:"flush_timeout"`
	Sizer        string        `yaml:"sizer"`
	MinSize      int           `yaml:"min_size"`
	MaxSize      int           `yaml:"max_size"`
}

// TLS is the TLS section of a client.
type TLS struct {
	Insecure   bool   `yaml:"insecure,omitempty"`
	CAFile     string `yaml:"ca_file,omitempty"`
	CertFile   string `yaml:"cert_file,omitempty"`
	KeyFile    string `yaml:"key_file,omitempty"`
	MinVersion string `yaml:"min_version,omitempty"`
	ServerName string `yaml:"server_name_override,omitempty"`
	SkipVerify bool   `yaml:"insecure_skip_verify,omitempty"`
}

// Receiver is an mqtt2otel receiver.
type Receiver struct {
	Endpoint          Setting             `yaml:"endpoint,omitempty"`
	FallbackEndpoints []string            `yaml:"fallback_endpoints,omitempty"`
	ProtocolVersion   string              `yaml:"protocol_version,omitempty"`
	ClientID          string              `yaml:"client_id,omitempty"`
	Username          Setting             `yaml:"username,omitempty"`
	Password          Setting             `yaml:"password,omitempty"`
	PasswordFile      string              `yaml:"password_file,omitempty"`
	TLS               TLS                 `yaml:"tls,omitempty"`
	ALPN              []string            `yaml:"alpn,flow,omitempty"`
	SharedGroup       string              `yaml:"shared_group,omitempty"`
	Subscriptions     []Quoted            `yaml:"subscriptions,omitempty"`
	Temporality       string              `yaml:"temporality,omitempty"`
	Lookups           map[string][]Lookup `yaml:"lookups,omitempty"`
	Limits            Limits              `yaml:"limits,flow,omitempty"`
	ErrorHandling     ErrorHandling       `yaml:"error_handling,omitempty"`
	Metrics           []Rule              `yaml:"metrics,omitempty"`
	Logs              []Rule              `yaml:"logs,omitempty"`
	Traces            []Rule              `yaml:"traces,omitempty"`
}

// Limits holds the limits that differ from the defaults.
type Limits struct {
	PayloadSize int `yaml:"payload_size,omitempty"`
	Series      int `yaml:"series,omitempty"`
}

// Lookup is one row of a lookup table.
type Lookup struct {
	From string `yaml:"from"`
	To   string `yaml:"to"`
}

// Rule is a rule of any signal.
type Rule struct {
	Comment  string  `yaml:"#,omitempty"`
	Name     string  `yaml:"name"`
	Topics   []Topic `yaml:"topics"`
	Retained string  `yaml:"retained,omitempty"`
	Decode   Decode  `yaml:"decode,flow,omitempty"`
	ForEach  Quoted  `yaml:"for_each,omitempty"`
	// NestedForEach stands in place of ForEach where there are several loops.
	NestedForEach      []Quoted      `yaml:"for_each*,omitempty"`
	Where              Quoted        `yaml:"where,omitempty"`
	Span               Quoted        `yaml:"span,omitempty"`
	SpanGroup          string        `yaml:"span_group,omitempty"`
	Trace              Trace         `yaml:",inline"`
	Body               Quoted        `yaml:"body,omitempty"`
	Severity           Quoted        `yaml:"severity,omitempty"`
	MinSeverity        string        `yaml:"min_severity,omitempty"`
	Timestamp          Timestamp     `yaml:"timestamp,omitempty"`
	AttributesFrom     []Quoted      `yaml:"attributes_from,omitempty"`
	Attributes         []Attribute   `yaml:"attributes,omitempty"`
	Items              []Item        `yaml:"items,omitempty"`
	ResourceAttributes []Attribute   `yaml:"resource_attributes,omitempty"`
	Scope              Scope         `yaml:"scope,flow,omitempty"`
	ErrorHandling      ErrorHandling `yaml:"error_handling,omitempty"`
}

// Trace holds the keys that only a trace rule has.
type Trace struct {
	Start        Quoted        `yaml:"start,omitempty"`
	Event        Quoted        `yaml:"event,omitempty"`
	End          Quoted        `yaml:"end,omitempty"`
	SpanName     Quoted        `yaml:"span_name,omitempty"`
	EventName    Quoted        `yaml:"event_name,omitempty"`
	Kind         string        `yaml:"kind,omitempty"`
	Error        Quoted        `yaml:"error,omitempty"`
	OK           Quoted        `yaml:"ok,omitempty"`
	Duration     Quoted        `yaml:"duration,omitempty"`
	TraceContext Quoted        `yaml:"trace_context,omitempty"`
	ParentSpan   Quoted        `yaml:"parent_span,omitempty"`
	Links        []Quoted      `yaml:"links,omitempty"`
	EndCount     Quoted        `yaml:"end_count,omitempty"`
	Timeout      time.Duration `yaml:"timeout,omitempty"`
	OnTimeout    string        `yaml:"on_timeout,omitempty"`
	Linger       time.Duration `yaml:"linger,omitempty"`
}

// Topic is a topic pattern. Without variables it is printed as one text.
type Topic struct {
	Filter Quoted            `yaml:"filter"`
	Vars   map[string]string `yaml:"vars,flow"`
}

// Decode says how a payload is read.
type Decode struct {
	Format   string `yaml:"format"`
	Optional bool   `yaml:"optional,omitempty"`
}

// Timestamp says where a message's time is.
type Timestamp struct {
	Value Quoted `yaml:"value"`
}

// Attribute is a key with an expression or a literal.
type Attribute struct {
	Key      string  `yaml:"key"`
	Literal  *string `yaml:"literal,omitempty"`
	Value    Quoted  `yaml:"value,omitempty"`
	Optional bool    `yaml:"optional,omitempty"`
}

// Scope is an instrumentation scope.
type Scope struct {
	Name       string      `yaml:"name"`
	Version    string      `yaml:"version,omitempty"`
	Attributes []Attribute `yaml:"attributes,omitempty"`
}

// ErrorHandling says what failures lead to.
type ErrorHandling struct {
	BlockTopics         *bool         `yaml:"block_topics,omitempty"`
	DeactivateItems     *bool         `yaml:"deactivate_items,omitempty"`
	DeactivateRules     *bool         `yaml:"deactivate_rules,omitempty"`
	BlockedTopicLimit   *int          `yaml:"blocked_topic_limit,omitempty"`
	LogMessageDetails   *bool         `yaml:"log_message_details,omitempty"`
	FailuresBeforeBlock int           `yaml:"failures_before_block,omitempty"`
	RetryAfter          time.Duration `yaml:"retry_after,omitempty"`
}

// Shape holds the keys of an item that an override can replace.
type Shape struct {
	Name            string    `yaml:"name,omitempty"`
	NameFrom        Quoted    `yaml:"name_from,omitempty"`
	Description     *string   `yaml:"description,omitempty"`
	DescriptionFrom Quoted    `yaml:"description_from,omitempty"`
	Unit            *string   `yaml:"unit,omitempty"`
	UnitFrom        Quoted    `yaml:"unit_from,omitempty"`
	Type            string    `yaml:"type,omitempty"`
	Monotonic       *bool     `yaml:"monotonic,omitempty"`
	Buckets         []float64 `yaml:"buckets,flow,omitempty"`
	Value           Quoted    `yaml:"value,omitempty"`
	ValueType       string    `yaml:"value_type,omitempty"`
}

// Item gives the points of a metric rule.
type Item struct {
	Comment      string        `yaml:"#,omitempty"`
	Flatten      Quoted        `yaml:"flatten,omitempty"`
	Separator    *string       `yaml:"separator,omitempty"`
	NameOnly     bool          `yaml:"name_only,omitempty"`
	Shape        Shape         `yaml:",inline"`
	Where        Quoted        `yaml:"where,omitempty"`
	Optional     bool          `yaml:"optional,omitempty"`
	Hold         time.Duration `yaml:"hold,omitempty"`
	HoldInterval time.Duration `yaml:"hold_interval,omitempty"`
	Attributes   []Attribute   `yaml:"attributes,omitempty"`
	Overrides    []Override    `yaml:"overrides,omitempty"`
}

// Override changes or drops some points of an item.
type Override struct {
	Where            Quoted      `yaml:"where,omitempty"`
	Drop             bool        `yaml:"drop,omitempty"`
	Shape            Shape       `yaml:",inline"`
	ClearAttributes  bool        `yaml:"clear_attributes,omitempty"`
	RemoveAttributes []string    `yaml:"remove_attributes,flow,omitempty"`
	Attributes       []Attribute `yaml:"attributes,omitempty"`
	Log              LogLine     `yaml:"log,omitempty"`
}

// LogLine is a line in the Collector's own log.
type LogLine struct {
	Message Quoted `yaml:"message"`
	Level   string `yaml:"level"`
}

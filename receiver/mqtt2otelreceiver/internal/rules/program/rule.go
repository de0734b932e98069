package program

import (
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/otlp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The attributes that say where a log record came from. No message may choose them, for any signal.
const (
	SystemKey = "messaging.system"
	TopicKey  = "messaging.destination.name"
)

// Subject is what fails and is blocked as one. It is an index of Rule.Labels.
type Subject int

// WholeRule is the subject of the rule itself.
const WholeRule Subject = 0

// Rule is one compiled rule.
type Rule struct {
	Name string
	// File and Version are those of the rule's File. They are empty for an inline rule.
	File, Version string
	// Signal is the zero value for a rule that fills a table.
	Signal          pipeline.Signal
	Policy          config.Policy
	AcceptsRetained bool
	// Labels names each subject: the rule itself with an empty label, and then its items and parts.
	Labels []string
	// Parts lists the subjects that are not items.
	Parts []Subject

	// Decoder is an index of Program.Decoders.
	Decoder          int
	DecodeIsOptional bool
	// ReadsBytes is true if the payload need not be text, so that one of spaces or zeros is not empty.
	ReadsBytes bool
	Separators value.Separators
	// Protocol is nil for a rule that decodes each message by itself.
	Protocol *Protocol
	// WalksReadings is true if the first loop is over the protocol's readings.
	WalksReadings bool
	// IsOfProfile is true if File is a built-in one.
	IsOfProfile bool
	// Yields is true if the rule leaves a topic to an announced entity that reads it.
	Yields bool

	// Loops are the levels of for_each, the outermost first.
	Loops []*expr.Expression
	// The rule's where is ElementWhere if it reads the element. Otherwise it is Where, and is asked once before the loops.
	Where, ElementWhere *expr.Condition
	Timestamp           Timestamp

	// ReservedKeys are those that attributes_from cannot set.
	ReservedKeys               []string
	AttributesFrom, Attributes []Attribute
	Resource, ScopeAttributes  []Attribute
	ScopeName, ScopeVersion    string
	// OriginIsLiteral is true if no message changes the resource or the scope.
	OriginIsLiteral bool

	// One of these is set, and says what the rule makes.
	Items   []*Item
	Log     *Log
	Trace   *Trace
	Encoded *Encoded
	Feed    *TableFeed

	// written is nil for a rule that the compiler has added.
	written *written
	// tickInterval is 0 for a rule that keeps no state.
	tickInterval time.Duration
	// unshareable says why the rule cannot work with shared_group, if it cannot.
	unshareable string
}

// Part is an expression that fails by itself, as an item does. The output then goes without it.
type Part struct {
	// Value is nil if the key is not set.
	Value   *expr.Expression
	Subject Subject
	// MayBeAbsent is true if an absent value is no failure.
	MayBeAbsent bool
}

// Timestamp is where a rule finds the device's time.
type Timestamp struct {
	Part
	Parser *timestamp.Parser
	// HasOwnLimits is true if max_ahead or max_behind is written.
	HasOwnLimits bool
}

// Attribute gives one attribute or, with no key, a map of them.
type Attribute struct {
	Key string
	// ConfigKey names the attribute in failures.
	ConfigKey string
	// Value is nil for a literal.
	Value    *expr.Expression
	Literal  value.Value
	Optional bool
	// Subject is WholeRule unless the attribute fails by itself.
	Subject Subject
}

// Log is the keys of a log rule.
type Log struct {
	Body, Severity Part
	MinSeverity    plog.SeverityNumber
	// Span gives the key, in SpanGroup, of the span whose IDs a record gets.
	Span      Part
	SpanGroup string
}

// Encoded is the keys of a rule whose payloads are telemetry already.
type Encoded struct {
	Encoding string
	// Decode is nil for an extension, if there is no running Collector to provide it.
	Decode otlp.Decoder
}

// IsStandalone reports whether the rule is the one that a protocol acts as.
func (r *Rule) IsStandalone() bool { return r.Protocol != nil && r.Protocol.IsStandalone }

func (r *Rule) newSubject(label string) Subject {
	r.Labels = append(r.Labels, label)
	return Subject(len(r.Labels) - 1)
}

// newPart returns the zero Part for an expression that is not set.
func (r *Rule) newPart(label string, value *expr.Expression) Part {
	if value == nil {
		return Part{}
	}
	part := Part{Value: value, Subject: r.newSubject(label)}
	r.Parts = append(r.Parts, part.Subject)
	return part
}

// separateAttributes makes each attribute a part, so that its failure costs only itself.
func (r *Rule) separateAttributes() {
	for _, attributes := range [][]Attribute{r.AttributesFrom, r.Attributes, r.Resource, r.ScopeAttributes} {
		for i, a := range attributes {
			attributes[i].Subject = r.newPart(a.ConfigKey, a.Value).Subject
		}
	}
}

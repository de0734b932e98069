package config

import (
	"reflect"
	"time"
)

// TraceRule makes spans: a whole one from each message or, with Span, one from a start, events and an end.
type TraceRule struct {
	Rule Rule `mapstructure:",squash"`
	// Span gives the key that ties messages together, among the rules of SpanGroup.
	Span      Expression `mapstructure:"span,omitempty"`
	SpanGroup string     `mapstructure:"span_group,omitempty"`
	// Start, Event and End are the conditions that make a message a part of its span.
	Start     Expression `mapstructure:"start,omitempty"`
	Event     Expression `mapstructure:"event,omitempty"`
	End       Expression `mapstructure:"end,omitempty"`
	SpanName  Expression `mapstructure:"span_name,omitempty"`
	EventName Expression `mapstructure:"event_name,omitempty"`
	// Kind is internal, client, server, producer or consumer.
	Kind string `mapstructure:"kind,omitempty"`
	// Error and OK are the conditions that set the status.
	Error        Expression       `mapstructure:"error,omitempty"`
	OK           Expression       `mapstructure:"ok,omitempty"`
	Duration     Expression       `mapstructure:"duration,omitempty"`
	TraceContext Expression       `mapstructure:"trace_context,omitempty"`
	ParentSpan   Expression       `mapstructure:"parent_span,omitempty"`
	Links        List[Expression] `mapstructure:"links,omitempty"`
	EndCount     Expression       `mapstructure:"end_count,omitempty"`
	Timeout      time.Duration    `mapstructure:"timeout,omitempty"`
	// OnTimeout is error, keep or drop.
	OnTimeout string        `mapstructure:"on_timeout,omitempty"`
	Linger    time.Duration `mapstructure:"linger,omitempty"`
}

// SetKeys lists the keys that have a value.
func (r *TraceRule) SetKeys() []string { return setKeys(reflect.ValueOf(*r)) }

package manifest

// Retention holds the inherited keys that say how long a span stays in memory.
type Retention struct {
	RetentionInSeconds, WaitForLateSpanEventsInS Scalar[float64]

	RetentionStrategy      Text `oneof:"CompleteOk CompleteError CompleteUnset CompleteOkWithEvent CompleteErrorWithEvent CompleteUnsetWithEvent CompleteWithCurrentStatus CompleteWithCurrentStatusAndEvent Ignore ThrowError"`
	RetentionExceededEvent Ignored
}

func (r Retention) under(parent Retention) Retention {
	return Retention{
		RetentionInSeconds:       r.RetentionInSeconds.Else(parent.RetentionInSeconds),
		WaitForLateSpanEventsInS: r.WaitForLateSpanEventsInS.Else(parent.WaitForLateSpanEventsInS),
		RetentionStrategy:        r.RetentionStrategy.Else(parent.RetentionStrategy),
	}
}

// Trace is a trace rule.
type Trace struct {
	Rule
	SpanLists
	IsActive Flag
	Actions  []TraceAction
}

// SpanLists holds what a message does to spans, in the order in which it is done.
type SpanLists struct {
	CreateSpans  []Span
	CreateEvents []Event
	EndSpans     []Span
}

// TraceAction changes its rule's lists for a message for which all its conditions hold.
type TraceAction struct {
	Named
	When []Text
	Then struct {
		Named
		SpanLists
		ClearCreatedSpans, ClearEvents, ClearEndedSpans Flag
	}
}

// Span is the start or the end of a span.
type Span struct {
	Rule
	ID     Text `key:"Id"`
	Kind   Text `oneof:"Internal Server Client Producer Consumer"`
	Status Text `oneof:"Unset Ok Error"`

	Parent, Started, Completed, EndOnCount Text

	Events []Event
	LinkTo []Link
}

// Event is an event of a span.
type Event struct {
	Rule
	SpanID    Text `key:"SpanId"`
	Timestamp Text
}

// Link leads from a span to the one whose Id is Target.
type Link struct {
	Named
	Target                      Text
	Attributes, TopicAttributes Ignored
}

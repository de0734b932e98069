package explain

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Attributes holds plain values: text, numbers, booleans, and lists and maps of these.
type Attributes map[string]any

// Point is one exported point as plain data.
type Point struct {
	Name string `json:"name" yaml:"name"`
	// Value is a number. Histograms and end points have none.
	Value any `json:"value,omitempty" yaml:"value,omitempty"`
	// Ended is true for the point that ends a held series.
	Ended bool `json:"ended,omitempty" yaml:"ended,omitempty"`
	// Count, Sum and Buckets are those of a histogram. Buckets has a count for each bound, and one for the rest.
	Count   *uint64  `json:"count,omitempty" yaml:"count,omitempty"`
	Sum     any      `json:"sum,omitempty" yaml:"sum,omitempty"`
	Buckets []uint64 `json:"buckets,omitempty" yaml:"buckets,omitempty"`
	Unit    string   `json:"unit,omitempty" yaml:"unit,omitempty"`
	// Type is the item's, such as gauge or total. A point that was passed on unchanged has its OTLP type.
	Type        string     `json:"type,omitempty" yaml:"type,omitempty"`
	Description string     `json:"description,omitempty" yaml:"description,omitempty"`
	Attributes  Attributes `json:"attributes,omitempty" yaml:"attributes,omitempty"`
	Resource    Attributes `json:"resource,omitempty" yaml:"resource,omitempty"`
	Time        time.Time  `json:"time,omitzero" yaml:"time,omitempty"`
	// Filler is true for a point that tells nothing new: the zero with which a counter or histogram opens, or a repeat of a held value.
	Filler bool `json:"-" yaml:"-"`

	arrival time.Time
}

// Log is one exported log record as plain data.
type Log struct {
	Body       any        `json:"body,omitempty" yaml:"body,omitempty"`
	Severity   string     `json:"severity,omitempty" yaml:"severity,omitempty"`
	Attributes Attributes `json:"attributes,omitempty" yaml:"attributes,omitempty"`
	Resource   Attributes `json:"resource,omitempty" yaml:"resource,omitempty"`
	Time       time.Time  `json:"time,omitzero" yaml:"time,omitempty"`
	TraceID    string     `json:"trace_id,omitempty" yaml:"trace_id,omitempty"`
	SpanID     string     `json:"span_id,omitempty" yaml:"span_id,omitempty"`

	arrival time.Time
}

// Span is one exported span as plain data.
type Span struct {
	Name string `json:"name" yaml:"name"`
	Kind string `json:"kind,omitempty" yaml:"kind,omitempty"`
	// Status is unset, ok or error.
	Status string `json:"status,omitempty" yaml:"status,omitempty"`
	// Duration is written as in a config, such as 1m30s.
	Duration   string     `json:"duration,omitempty" yaml:"duration,omitempty"`
	Attributes Attributes `json:"attributes,omitempty" yaml:"attributes,omitempty"`
	Resource   Attributes `json:"resource,omitempty" yaml:"resource,omitempty"`
	// Events holds their names.
	Events []string `json:"events,omitempty" yaml:"events,omitempty"`
	// Time is the start.
	Time         time.Time `json:"time,omitzero" yaml:"time,omitempty"`
	TraceID      string    `json:"trace_id,omitempty" yaml:"trace_id,omitempty"`
	SpanID       string    `json:"span_id,omitempty" yaml:"span_id,omitempty"`
	ParentSpanID string    `json:"parent_span_id,omitempty" yaml:"parent_span_id,omitempty"`
}

// Points lists the points that the pipelines would get.
func (r *Report) Points() []Point {
	var points []Point
	for _, batch := range r.Output.Metrics {
		for _, resource := range batch.ResourceMetrics().All() {
			for _, scope := range resource.ScopeMetrics().All() {
				for _, metric := range scope.Metrics().All() {
					points = append(points, r.pointsOf(metric, PlainMap(resource.Resource().Attributes()))...)
				}
			}
		}
	}
	return points
}

// dataPoint is what OTLP's kinds of point have in common.
type dataPoint interface {
	Attributes() pcommon.Map
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
	Flags() pmetric.DataPointFlags
}

// distribution is a point of a histogram or a summary.
type distribution interface {
	dataPoint
	Count() uint64
	Sum() float64
}

func (r *Report) pointsOf(metric pmetric.Metric, resource Attributes) []Point {
	var points []Point
	for _, data := range dataPoints(metric) {
		p := Point{
			Name:        metric.Name(),
			Unit:        metric.Unit(),
			Type:        strings.ToLower(metric.Type().String()),
			Description: metric.Description(),
			Attributes:  PlainMap(data.Attributes()),
			Resource:    resource,
			Time:        data.Timestamp().AsTime(),
			arrival:     r.arrival,
		}
		isZero := p.setValue(data)
		if itemType := r.types[metric.Name()]; itemType != nil {
			p.Type = itemType.Name
			p.Filler = itemType.Accumulates && isZero && isCumulative(metric) && data.Timestamp() == data.StartTimestamp()+1
		}
		points = append(points, p)
	}
	return points
}

func (p *Point) setValue(data dataPoint) (isZero bool) {
	if data.Flags().NoRecordedValue() {
		p.Ended = true
		return false
	}
	if histogram, ok := data.(pmetric.HistogramDataPoint); ok {
		p.Buckets = histogram.BucketCounts().AsRaw()
	}
	switch data := data.(type) {
	case distribution:
		p.Count = new(data.Count())
		p.Sum = Plain(pcommon.NewValueDouble(data.Sum()))
		return data.Count() == 0
	case pmetric.NumberDataPoint:
		p.Value = data.IntValue()
		if data.ValueType() == pmetric.NumberDataPointValueTypeDouble {
			p.Value = Plain(pcommon.NewValueDouble(data.DoubleValue()))
		}
		return data.IntValue() == 0 && data.DoubleValue() == 0
	}
	return false
}

func dataPoints(metric pmetric.Metric) []dataPoint {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return collect(metric.Gauge().DataPoints().All())
	case pmetric.MetricTypeSum:
		return collect(metric.Sum().DataPoints().All())
	case pmetric.MetricTypeHistogram:
		return collect(metric.Histogram().DataPoints().All())
	case pmetric.MetricTypeExponentialHistogram:
		return collect(metric.ExponentialHistogram().DataPoints().All())
	case pmetric.MetricTypeSummary:
		return collect(metric.Summary().DataPoints().All())
	}
	return nil
}

func collect[P dataPoint](all iter.Seq2[int, P]) []dataPoint {
	var points []dataPoint
	for _, point := range all {
		points = append(points, point)
	}
	return points
}

func isCumulative(metric pmetric.Metric) bool {
	switch metric.Type() {
	case pmetric.MetricTypeSum:
		return metric.Sum().AggregationTemporality() == pmetric.AggregationTemporalityCumulative
	case pmetric.MetricTypeHistogram:
		return metric.Histogram().AggregationTemporality() == pmetric.AggregationTemporalityCumulative
	}
	return false
}

// Logs lists the log records that the pipelines would get.
func (r *Report) Logs() []Log {
	var logs []Log
	for _, batch := range r.Output.Logs {
		for _, resource := range batch.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					logs = append(logs, r.logOf(record, resource.Resource()))
				}
			}
		}
	}
	return logs
}

func (r *Report) logOf(record plog.LogRecord, resource pcommon.Resource) Log {
	log := Log{
		Body:       Plain(record.Body()),
		Attributes: PlainMap(record.Attributes()),
		Resource:   PlainMap(resource.Attributes()),
		Time:       cmp.Or(record.Timestamp(), record.ObservedTimestamp()).AsTime(),
		TraceID:    record.TraceID().String(),
		SpanID:     record.SpanID().String(),
		arrival:    r.arrival,
	}
	if record.SeverityNumber() != plog.SeverityNumberUnspecified {
		log.Severity = strings.ToLower(record.SeverityNumber().String())
	}
	return log
}

// Spans lists the spans that the pipelines would get.
func (r *Report) Spans() []Span {
	var spans []Span
	for _, batch := range r.Output.Traces {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					spans = append(spans, spanOf(span, resource.Resource()))
				}
			}
		}
	}
	return spans
}

func spanOf(data ptrace.Span, resource pcommon.Resource) Span {
	start := data.StartTimestamp().AsTime()
	span := Span{
		Name:         data.Name(),
		Kind:         strings.ToLower(data.Kind().String()),
		Status:       strings.ToLower(data.Status().Code().String()),
		Duration:     data.EndTimestamp().AsTime().Sub(start).String(),
		Attributes:   PlainMap(data.Attributes()),
		Resource:     PlainMap(resource.Attributes()),
		Time:         start,
		TraceID:      data.TraceID().String(),
		SpanID:       data.SpanID().String(),
		ParentSpanID: data.ParentSpanID().String(),
	}
	for _, event := range data.Events().All() {
		span.Events = append(span.Events, event.Name())
	}
	return span
}

// Plain gives what both JSON and YAML can hold. So bytes, NaN and infinities become text.
func Plain(v pcommon.Value) any {
	switch v.Type() {
	case pcommon.ValueTypeMap:
		return PlainMap(v.Map())
	case pcommon.ValueTypeSlice:
		list := make([]any, 0, v.Slice().Len())
		for _, entry := range v.Slice().All() {
			list = append(list, Plain(entry))
		}
		return list
	case pcommon.ValueTypeBytes:
		return v.AsString()
	case pcommon.ValueTypeDouble:
		if math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0) {
			return fmt.Sprint(v.Double())
		}
	}
	return v.AsRaw()
}

// PlainMap is Plain for attributes.
func PlainMap(m pcommon.Map) Attributes {
	attributes := make(Attributes, m.Len())
	for key, v := range m.All() {
		attributes[key] = Plain(v)
	}
	return attributes
}

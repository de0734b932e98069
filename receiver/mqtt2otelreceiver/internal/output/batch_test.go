package output

import (
	"slices"
	"strings"
	"testing"
	"unique"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var anyOrigin = unique.Make(telemetry.Source{ScopeName: "scope"})

func originOf(site string) telemetry.Origin {
	resource := attribute.Set{}.Put("site", value.NewText(site))
	return unique.Make(telemetry.Source{Resource: attribute.Key(resource.AppendKey(nil)), Size: resource.Size()})
}

// journalOf has one message for each count, with that many points.
func journalOf(counts ...int) *Journals {
	j := NewJournals()
	for message, count := range counts {
		j.NextMessage()
		for range count {
			j.Metrics.Add(&telemetry.Metric{Origin: anyOrigin, Name: "n"}, &telemetry.Point{Value: telemetry.Int(int64(message))})
		}
	}
	return j
}

func valuesIn(batch Batch) (values []int64) {
	for metric := range EachMetric(Build([]Batch{batch}).Metrics...) {
		for _, point := range NumberPoints(metric).All() {
			values = append(values, point.IntValue())
		}
	}
	return values
}

func TestBatchSplitsOnlyBetweenMessages(t *testing.T) {
	batch := journalOf(1, 0, 4, 1).Take(nil)[0]
	assert.Equal(t, []int{0, 2, 3}, slices.Collect(batch.Messages()))

	first, rest, ok := batch.Split()
	require.True(t, ok)
	middle, last, ok := rest.Split()
	require.True(t, ok)
	assert.Equal(t, [][]int64{{0}, {2, 2, 2, 2}, {3}}, [][]int64{valuesIn(first), valuesIn(middle), valuesIn(last)})
	_, _, ok = middle.Split()
	assert.False(t, ok)
}

func TestBatchStaysAsItIsWhileTheNextIsFilledAndTaken(t *testing.T) {
	j := NewJournals()
	take := func(number int64) []Batch {
		attributes := attribute.Set{}.Put("n", value.NewInt(number))
		j.NextMessage()
		j.Metrics.Add(&telemetry.Metric{Origin: anyOrigin, Name: "n"}, &telemetry.Point{Value: telemetry.Int(number), Attributes: attributes})
		j.Logs.Add(&Record{Origin: anyOrigin, Body: value.NewInt(number), Attributes: attributes})
		j.Spans.Add(&telemetry.Span{Origin: anyOrigin, Attributes: attributes})
		return j.Take(nil)
	}
	last := take(0)
	for number := range int64(4) {
		want := Build(last)
		next := take(number + 1)
		assert.Equal(t, want, Build(last))
		last = next
	}
}

func TestOutputOfNoMessageSplitsAnywhere(t *testing.T) {
	j := NewJournals()
	for i := range 2 {
		j.Metrics.Add(&telemetry.Metric{Origin: anyOrigin, Name: "n"}, &telemetry.Point{Value: telemetry.Int(int64(i))})
	}
	batch := j.Take(nil)[0]
	assert.Empty(t, slices.Collect(batch.Messages()))
	_, second, ok := batch.Split()
	require.True(t, ok)
	assert.Equal(t, []int64{1}, valuesIn(second))
}

func TestTakeGivesEachJournalItsOwnBatchAndStartsAnew(t *testing.T) {
	j := journalOf(1)
	j.Logs.Add(&Record{Origin: anyOrigin})
	j.Spans.Add(&telemetry.Span{Origin: anyOrigin})
	j.OutOfOrder.Add(&telemetry.Metric{Origin: anyOrigin, Name: "n"}, &telemetry.Point{})
	var signals []pipeline.Signal
	for i, batch := range j.Take(nil) {
		signals = append(signals, batch.Signal())
		assert.Equal(t, i == 1, batch.OutOfOrder())
		assert.Equal(t, 1, batch.Len())
	}
	assert.Equal(t, []pipeline.Signal{pipeline.SignalMetrics, pipeline.SignalMetrics, pipeline.SignalTraces, pipeline.SignalLogs}, signals)
	assert.Empty(t, j.Take(nil))
}

func TestPointsAreGroupedByResourceAndMetric(t *testing.T) {
	j := NewJournals()
	for range 2 {
		for _, site := range []string{"a", "b"} {
			j.Metrics.Add(&telemetry.Metric{Origin: originOf(site), Name: "n"}, &telemetry.Point{})
			j.Metrics.Add(&telemetry.Metric{Origin: originOf(site), Name: "m"}, &telemetry.Point{})
		}
	}
	built := Build(j.Take(nil)).Metrics[0]
	assert.Equal(t, []int{2, 4, 8}, []int{built.ResourceMetrics().Len(), built.MetricCount(), built.DataPointCount()})
}

func TestSizeIsEstimatedFromAboveAndBoundsEachBatch(t *testing.T) {
	j, long := NewJournals(), strings.Repeat("x", 100_000)
	attributes := attribute.Set{}.Put("long", value.NewText(long)).Put("list", value.FromJSON("[-1,-1,{\"k\":-1}]"))
	bounds := []float64{1, 2}
	for i := range 30 {
		origin := originOf(long[i:])
		j.Metrics.Add(&telemetry.Metric{Origin: origin, Name: "h", Form: telemetry.Histogram}, &telemetry.Point{
			Attributes: attributes, Stamp: telemetry.Stamp{Time: 1}, Value: telemetry.Double(1),
			Distribution: &telemetry.Distribution{Bounds: &bounds, Counts: []uint64{1, 2, 3}},
		})
		j.Logs.Add(&Record{Origin: origin, Attributes: attributes, Body: value.NewText(long), Time: 1, Observed: 1})
		j.Spans.Add(&telemetry.Span{
			Origin: origin, Attributes: attributes, Events: []telemetry.Event{{Attributes: attributes}}, Links: []telemetry.SpanContext{{}},
		})
	}
	assert.True(t, j.Full(0))
	batches := j.Take(nil)
	assert.Greater(t, len(batches), 5)
	for _, batch := range batches {
		size, built := 0, Build([]Batch{batch})
		for _, metrics := range built.Metrics {
			size += new(pmetric.ProtoMarshaler).MetricsSize(metrics)
		}
		for _, logs := range built.Logs {
			size += new(plog.ProtoMarshaler).LogsSize(logs)
		}
		for _, traces := range built.Traces {
			size += new(ptrace.ProtoMarshaler).TracesSize(traces)
		}
		assert.LessOrEqual(t, size, batch.Size(), batch.Signal())
		assert.LessOrEqual(t, batch.Size(), MaxSize)
	}
}

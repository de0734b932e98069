package persist

import (
	"slices"

	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// chunkSize is the size at which a record of unsent output is ended.
const chunkSize = 1 << 20

// request is the output of one message as OTLP. Keeping messages apart lets a backend refuse one and take the others.
type request struct {
	signal pipeline.Signal
	proto  []byte
	// count is the number of its points, records or spans.
	count int
}

func encode(batches []output.Batch) (requests []request) {
	for _, batch := range batches {
		requests = appendRequests(requests, batch)
	}
	return requests
}

func appendRequests(requests []request, batch output.Batch) []request {
	if first, second, splits := batch.Split(); splits {
		return appendRequests(appendRequests(requests, first), second)
	}
	built := output.Build([]output.Batch{batch})
	r := request{signal: batch.Signal(), count: batch.Len()}
	// Marshaling to protobuf cannot fail.
	switch {
	case len(built.Metrics) > 0:
		r.proto, _ = new(pmetric.ProtoMarshaler).MarshalMetrics(built.Metrics[0])
	case len(built.Logs) > 0:
		r.proto, _ = new(plog.ProtoMarshaler).MarshalLogs(built.Logs[0])
	case len(built.Traces) > 0:
		r.proto, _ = new(ptrace.ProtoMarshaler).MarshalTraces(built.Traces[0])
	}
	return append(requests, r)
}

// toBatches leaves out the signals that no longer have a pipeline.
func toBatches(requests []request, hasPipeline func(pipeline.Signal) bool) []output.Batch {
	journals := output.NewJournals()
	for _, signal := range output.Signals {
		if !hasPipeline(signal.Signal) {
			continue
		}
		encoded := journals.NewEncoded(signal.Signal)
		for _, r := range requests {
			if r.signal == signal.Signal && r.count > 0 {
				encoded.Add(r.proto, r.count)
			}
		}
	}
	return journals.Take(nil)
}

func saveUnsent(requests []request) (ops []*storage.Operation) {
	for len(requests) > 0 {
		count := 0
		for size := 0; count < len(requests) && size < chunkSize; count++ {
			size += len(requests[count].proto)
		}
		w := record.New()
		w.Uint(uint64(count))
		for _, r := range requests[:count] {
			w.Text(r.signal.String())
			w.Uint(uint64(r.count))
			w.Text(string(r.proto))
		}
		ops = append(ops, put(numbered(unsentPrefix, len(ops)), w))
		requests = requests[count:]
	}
	return ops
}

func readUnsent(r *record.Reader) []request {
	requests := make([]request, r.Count())
	for i := range requests {
		if err := requests[i].signal.UnmarshalText([]byte(r.Text())); err != nil {
			r.Fail()
		}
		requests[i].count = int(r.Uint())
		requests[i].proto = []byte(r.Text())
	}
	return requests
}

// run is a cumulative series from one reset to the next.
type run struct {
	resource, scope, name, attributes string
	start                             pcommon.Timestamp
}

// withoutEarlierSums is for output that the backend may have already. Of each rising sum it keeps only the newest value,
// which includes the others, because a backend that goes by the order of arrival would take them for a fall.
// Zero points and end points stay, since no other point says what they say.
func withoutEarlierSums(requests []request) []request {
	newest := map[run]pcommon.Timestamp{}
	for i, r := range slices.Backward(requests) {
		if r.signal != pipeline.SignalMetrics {
			continue
		}
		metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(r.proto)
		if err != nil {
			continue
		}
		for _, resource := range metrics.ResourceMetrics().All() {
			for _, scope := range resource.ScopeMetrics().All() {
				origin := run{
					resource: asText(resource.Resource().Attributes()),
					scope:    scope.Scope().Name() + asText(scope.Scope().Attributes()),
				}
				scope.Metrics().RemoveIf(func(metric pmetric.Metric) bool {
					if !isRisingSum(metric) {
						return false
					}
					removeEarlierPoints(metric, origin, newest)
					return metric.Sum().DataPoints().Len() == 0
				})
			}
		}
		requests[i].count = metrics.DataPointCount()
		requests[i].proto, _ = new(pmetric.ProtoMarshaler).MarshalMetrics(metrics) // Marshaling to protobuf cannot fail.
	}
	return requests
}

func isRisingSum(metric pmetric.Metric) bool {
	if metric.Type() != pmetric.MetricTypeSum {
		return false
	}
	return metric.Sum().IsMonotonic() && metric.Sum().AggregationTemporality() == pmetric.AggregationTemporalityCumulative
}

func removeEarlierPoints(metric pmetric.Metric, origin run, newest map[run]pcommon.Timestamp) {
	runOf := func(point pmetric.NumberDataPoint) run {
		key := origin
		key.name = metric.Name()
		key.attributes = asText(point.Attributes())
		key.start = point.StartTimestamp()
		return key
	}
	hasValue := func(point pmetric.NumberDataPoint) bool { return point.DoubleValue() != 0 || point.IntValue() != 0 }
	points := metric.Sum().DataPoints()
	for _, point := range points.All() {
		if hasValue(point) {
			key := runOf(point)
			newest[key] = max(newest[key], point.Timestamp())
		}
	}
	points.RemoveIf(func(point pmetric.NumberDataPoint) bool {
		return hasValue(point) && point.Timestamp() < newest[runOf(point)]
	})
}

func asText(attributes pcommon.Map) string {
	text := pcommon.NewValueMap()
	attributes.CopyTo(text.Map())
	return text.AsString()
}

package output

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pmetric"
)

// EachMetric yields every metric of batches, in order.
func EachMetric(batches ...pmetric.Metrics) iter.Seq[pmetric.Metric] {
	return func(yield func(pmetric.Metric) bool) {
		for _, batch := range batches {
			for _, resource := range batch.ResourceMetrics().All() {
				for _, scope := range resource.ScopeMetrics().All() {
					for _, metric := range scope.Metrics().All() {
						if !yield(metric) {
							return
						}
					}
				}
			}
		}
	}
}

// NumberPoints returns the points of a gauge or a sum, and none for any other type.
func NumberPoints(metric pmetric.Metric) pmetric.NumberDataPointSlice {
	switch metric.Type() {
	case pmetric.MetricTypeGauge:
		return metric.Gauge().DataPoints()
	case pmetric.MetricTypeSum:
		return metric.Sum().DataPoints()
	}
	return pmetric.NewNumberDataPointSlice()
}

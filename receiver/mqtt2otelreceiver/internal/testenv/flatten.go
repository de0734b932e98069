package testenv

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// Point is a data point of a gauge or a sum, in a form that is easy to compare.
type Point struct {
	Name, Unit string
	Value      float64
	Time       pcommon.Timestamp
	// Attributes holds every value as text.
	Attributes map[string]string
}

// Points lists the points of all gauges and sums in batches.
func Points(batches []pmetric.Metrics) []Point {
	var points []Point
	for metric := range output.EachMetric(batches...) {
		for _, number := range output.NumberPoints(metric).All() {
			point := Point{
				Name: metric.Name(), Unit: metric.Unit(), Time: number.Timestamp(),
				Value: number.DoubleValue() + float64(number.IntValue()), Attributes: map[string]string{},
			}
			for key, value := range number.Attributes().All() {
				point.Attributes[key] = value.AsString()
			}
			points = append(points, point)
		}
	}
	return points
}

// Records lists the log records in batches.
func Records(batches []plog.Logs) []plog.LogRecord {
	var records []plog.LogRecord
	for _, batch := range batches {
		for _, resource := range batch.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, record := range scope.LogRecords().All() {
					records = append(records, record)
				}
			}
		}
	}
	return records
}

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// want is the right result of a golden case. Unlike the expected files, -update-cases never writes it.
type want struct {
	// Points lists every point of the names that it has. Names in Forbid give none.
	Points []point  `json:"points"`
	Forbid []string `json:"forbid"`
	// Errors are parts of the report's failures. Without them, nothing may fail.
	Errors []string `json:"errors"`
}

// point is a point that is wanted, or one that was given. A wanted one need not have all fields.
type point struct {
	Name string `json:"name"`
	// Value is empty for a point that has no recorded value.
	Value json.Number `json:"value"`
	Time  uint64      `json:"time_ns"`
	Unit  *string     `json:"unit"`
	// Attributes holds JSON, and includes the resource's. One that is null must be absent.
	Attributes map[string]json.RawMessage `json:"attributes"`
}

func checkWant(t *testing.T, path, otlp, report string) {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	var w want
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&w))

	assert.Equal(t, w.Errors == nil, strings.HasSuffix(report, " 0 failures\n"), "whether nothing fails:\n%s", report)
	for _, part := range w.Errors {
		assert.Contains(t, report, part)
	}
	left := pointsIn(t, otlp)
	for _, wanted := range w.Points {
		if i := slices.IndexFunc(left, wanted.matches); assert.GreaterOrEqual(t, i, 0, "%s is missing:\n%s", wanted, report) {
			left = slices.Delete(left, i, i+1)
		}
	}
	for _, extra := range left {
		isListed := slices.ContainsFunc(w.Points, func(p point) bool { return p.Name == extra.Name })
		assert.False(t, isListed && extra.Value != "" || slices.Contains(w.Forbid, extra.Name), "%s is not wanted", extra)
	}
}

func (p point) String() string {
	return fmt.Sprintf("%s = %s at %d %s", p.Name, p.Value, p.Time, p.Attributes)
}

func (p point) matches(got point) bool {
	for key, wanted := range p.Attributes {
		if has, ok := got.Attributes[key]; ok == (string(wanted) == "null") || ok && string(has) != string(wanted) {
			return false
		}
	}
	return p.Name == got.Name && sameNumber(p.Value, got.Value) &&
		(p.Time == 0 || p.Time == got.Time) && (p.Unit == nil || *p.Unit == *got.Unit)
}

// sameNumber takes fractions to one part in a million, since some were sent as 32-bit floats.
func sameNumber(wanted, got json.Number) bool {
	if !strings.Contains(string(wanted), ".") {
		return wanted == got
	}
	a, _ := wanted.Float64()
	b, err := got.Float64()
	return err == nil && math.Abs(a-b) <= 1e-6*math.Abs(a)
}

func pointsIn(t *testing.T, otlp string) (points []point) {
	t.Helper()
	for line := range strings.Lines(otlp) {
		batch, err := (&pmetric.JSONUnmarshaler{}).UnmarshalMetrics([]byte(line))
		require.NoError(t, err)
		for _, resource := range batch.ResourceMetrics().All() {
			for _, scope := range resource.ScopeMetrics().All() {
				for _, metric := range scope.Metrics().All() {
					for _, number := range output.NumberPoints(metric).All() {
						points = append(points, newPoint(t, resource.Resource(), metric, number))
					}
				}
			}
		}
	}
	return points
}

func newPoint(t *testing.T, resource pcommon.Resource, metric pmetric.Metric, number pmetric.NumberDataPoint) point {
	t.Helper()
	asJSON := func(v any) json.RawMessage {
		text, err := json.Marshal(v)
		require.NoError(t, err)
		return text
	}
	p := point{Name: metric.Name(), Time: uint64(number.Timestamp()), Unit: new(metric.Unit()), Attributes: map[string]json.RawMessage{}}
	switch {
	case number.Flags().NoRecordedValue():
	case number.ValueType() == pmetric.NumberDataPointValueTypeInt:
		p.Value = json.Number(asJSON(number.IntValue()))
	default:
		p.Value = json.Number(asJSON(number.DoubleValue()))
	}
	for _, attributes := range []pcommon.Map{resource.Attributes(), number.Attributes()} {
		for key, v := range attributes.All() {
			p.Attributes[key] = asJSON(v.AsRaw())
		}
	}
	return p
}

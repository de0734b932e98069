package workbench

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
)

// pointRow is an exported point in the form that a test case has. It has no type, since the output does not tell an item's.
type pointRow struct {
	explain.Point
	// Recent has pairs of a time in epoch milliseconds and a value. It ends with the point itself.
	Recent [][2]float64 `json:"recent,omitempty"`
}

func newPointRow(p *recent.Point) pointRow {
	metric := p.Metric.Value()
	point := explain.Point{
		Name:       metric.Name,
		Unit:       metric.Unit,
		Attributes: plainAttributes(p.Attributes),
		Resource:   plainAttributes(metric.Resource),
		Time:       p.Time.AsTime(),
	}
	number := explain.Plain(pcommon.NewValueDouble(p.Value.Float()))
	if whole, isInt := p.Value.Int(); isInt {
		number = whole
	}
	switch {
	case p.Value.IsNone():
		point.Ended = true
	case metric.IsHistogram:
		point.Count = new(p.Count)
		point.Sum = number
	default:
		point.Value = number
	}
	return pointRow{Point: point}
}

func plainAttributes(key attribute.Key) explain.Attributes {
	attributes := pcommon.NewMap()
	key.Set(nil).CopyTo(attributes)
	return explain.PlainMap(attributes)
}

func (row *pointRow) addRecent(p *recent.Point, history []recent.Sample) {
	if !p.Value.IsNone() {
		history = append(history, recent.Sample{Time: p.Time, Value: p.Value.Float()})
	}
	for _, sample := range history {
		// JSON has no other numbers.
		if math.Abs(sample.Value) <= math.MaxFloat64 {
			row.Recent = append(row.Recent, [2]float64{float64(sample.Time.AsTime().UnixMilli()), sample.Value})
		}
	}
}

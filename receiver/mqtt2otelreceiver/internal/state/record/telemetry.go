package record

import (
	"strings"
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// The kinds of number.
const (
	noNumber = iota
	intNumber
	doubleNumber
)

// Time writes a time.
func (w *Writer) Time(t pcommon.Timestamp) { w.Uint(uint64(t)) }

// Time reads what Writer.Time wrote.
func (r *Reader) Time() pcommon.Timestamp { return pcommon.Timestamp(r.Uint()) }

// TimeNear writes a time in few bytes if it is near an earlier field.
func (w *Writer) TimeNear(base, t pcommon.Timestamp) { w.Int(int64(t - base)) }

// TimeNear reads what Writer.TimeNear wrote.
func (r *Reader) TimeNear(base pcommon.Timestamp) pcommon.Timestamp {
	return base + pcommon.Timestamp(r.Int())
}

// Number keeps an integer an integer.
func (w *Writer) Number(n telemetry.Number) {
	whole, isInt := n.Int()
	switch {
	case n.IsNone():
		w.Uint(noNumber)
	case isInt:
		w.Uint(intNumber)
		w.Int(whole)
	default:
		w.Uint(doubleNumber)
		w.Float(n.Float())
	}
}

// Number reads what Writer.Number wrote.
func (r *Reader) Number() telemetry.Number {
	switch r.Uint() {
	case intNumber:
		return telemetry.Int(r.Int())
	case doubleNumber:
		return telemetry.Double(r.Float())
	}
	return telemetry.Number{}
}

// Origin writes a resource and a scope.
func (w *Writer) Origin(origin telemetry.Origin) {
	source := origin.Value()
	w.Text(string(source.Resource))
	w.Text(string(source.ScopeAttributes))
	w.Text(source.ScopeName)
	w.Text(source.ScopeVersion)
	w.Uint(uint64(source.Size))
}

// Origin reads what Writer.Origin wrote.
func (r *Reader) Origin() telemetry.Origin {
	var source telemetry.Source
	source.Resource = attribute.Key(r.Text())
	source.ScopeAttributes = attribute.Key(r.Text())
	source.ScopeName = r.Text()
	source.ScopeVersion = r.Text()
	source.Size = int(r.Uint())
	return unique.Make(source)
}

// Attributes writes a set in its order.
func (w *Writer) Attributes(set attribute.Set) { w.Text(string(set.AppendEncoded(nil))) }

// Attributes reads what Writer.Attributes wrote, into memory of its own.
func (r *Reader) Attributes() attribute.Set { return attribute.Key(strings.Clone(r.Text())).Set(nil) }

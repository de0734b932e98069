package program

import (
	"slices"

	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// MaxNameLength is OpenTelemetry's limit for the name of an instrument.
const MaxNameLength = 255

// RowTypes are those that the row of metric_from can choose.
var RowTypes = slices.DeleteFunc(slices.Clone(series.Types), func(t *series.Type) bool { return t.Name != "gauge" && t.Name != "total" })

// Item gives a point for each element or, with Flatten, for each leaf of a tree.
type Item struct {
	Subject Subject
	Where   *expr.Condition
	// Shape always has a type, buckets and monotonic, since the defaults are filled in.
	Shape Shape
	// MetricFrom, if set, gives a row that replaces parts of Shape.
	MetricFrom *expr.Expression
	Overrides  []Override
	// Flatten is nil for an item of one point.
	Flatten  *Flatten
	Optional bool
	// Default is absent if the item has none.
	Default value.Value
	Options series.Options
	// NeedsNoPayload is true if the topic alone says which series the item gives.
	NeedsNoPayload bool
	// TopicTables lists the IDs of the tables from topics that have a say in that.
	TopicTables []string
}

// Shape says what a point is like. In an override, whatever is unset stays as it was.
type Shape struct {
	Name, Unit, Description Text
	Value                   *expr.Expression
	Type                    *series.Type
	Monotonic, AsInt        *bool
	Buckets                 *[]float64
	Attributes              []Attribute
}

// IsLiteral reports whether a message can change only the name and the value.
func (s *Shape) IsLiteral() bool {
	return len(s.Attributes) == 0 && s.Unit.From == nil && s.Description.From == nil
}

// Text is a literal, an expression, or unset.
type Text struct {
	Literal *string
	From    *expr.Expression
}

// Override changes or drops the points for which Where holds.
type Override struct {
	Where            *expr.Condition
	Drop             bool
	Shape            Shape
	ClearAttributes  bool
	RemoveAttributes []string
	// Note is a line for the Collector's own log, or nil.
	Note      *expr.Expression
	NoteLevel zapcore.Level
}

// Flatten says how an item walks a tree.
type Flatten struct {
	Root        *expr.Expression
	Separator   string
	NameOnly    bool
	NumericText bool
	// NamesLeaves is true if name_from reads item.name, and so gives each leaf's whole name.
	NamesLeaves bool
	// KeepsText is true if a leaf may get a type that reads text.
	KeepsText bool
}

// types lists the item's own type, and those that a row or an override can give it.
func (it *Item) types() []*series.Type {
	types := []*series.Type{it.Shape.Type}
	if it.MetricFrom != nil {
		types = append(types, RowTypes...)
	}
	for _, o := range it.Overrides {
		if o.Shape.Type != nil {
			types = append(types, o.Shape.Type)
		}
	}
	return types
}

// MayBe reports whether the item, or one of its overrides, has a chosen type.
func (it *Item) MayBe(chosen func(*series.Type) bool) bool {
	return slices.ContainsFunc(it.types(), chosen)
}

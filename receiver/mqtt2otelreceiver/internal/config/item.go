package config

import (
	"time"

	"go.opentelemetry.io/collector/confmap"
)

// Shape holds the keys of an item that an override can replace.
type Shape struct {
	Name            string     `mapstructure:"name"`
	NameFrom        Expression `mapstructure:"name_from"`
	Unit            *Text      `mapstructure:"unit"`
	UnitFrom        Expression `mapstructure:"unit_from"`
	Description     *string    `mapstructure:"description"`
	DescriptionFrom Expression `mapstructure:"description_from"`
	Value           Expression `mapstructure:"value"`
	// ValueType is double or int.
	ValueType string `mapstructure:"value_type"`
	// Type is gauge, total, counter or histogram.
	Type       string      `mapstructure:"type"`
	Monotonic  *bool       `mapstructure:"monotonic"`
	Buckets    []float64   `mapstructure:"buckets"`
	Attributes []Attribute `mapstructure:"attributes"`
}

// Item gives a point for each message or, with Flatten, for each leaf of a tree.
type Item struct {
	Shape          Shape         `mapstructure:",squash"`
	Where          Expression    `mapstructure:"where"`
	Flatten        Expression    `mapstructure:"flatten"`
	Separator      *string       `mapstructure:"separator"`
	NameOnly       bool          `mapstructure:"name_only"`
	Optional       bool          `mapstructure:"optional"`
	Default        *float64      `mapstructure:"default"`
	ResetTolerance float64       `mapstructure:"reset_tolerance"`
	Hold           time.Duration `mapstructure:"hold"`
	HoldInterval   time.Duration `mapstructure:"hold_interval"`
	Overrides      []Override    `mapstructure:"overrides"`
}

// Override changes or drops the points of an item for which Where holds.
type Override struct {
	Shape            Shape      `mapstructure:",squash"`
	Where            Expression `mapstructure:"where"`
	Drop             bool       `mapstructure:"drop"`
	ClearAttributes  bool       `mapstructure:"clear_attributes"`
	RemoveAttributes List[Text] `mapstructure:"remove_attributes"`
	Log              Note       `mapstructure:"log"`
}

// Note is a line in the Collector's own log.
type Note struct {
	Message Expression `mapstructure:"message"`
	// Level is debug, info, warn or error.
	Level string `mapstructure:"level"`
}

// Unmarshal implements confmap.Unmarshaler, to name the item in errors.
func (i *Item) Unmarshal(conf *confmap.Conf) error {
	return named("item", conf, conf.Unmarshal(i))
}

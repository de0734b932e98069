package config

import (
	"time"
)

// DefaultHoldInterval is how often a held value is repeated.
const DefaultHoldInterval = 30 * time.Second

// Shape holds the keys of an item that an override can replace.
type Shape struct {
	Name            string     `mapstructure:"name,omitempty"`
	NameFrom        Expression `mapstructure:"name_from,omitempty"`
	Unit            *Text      `mapstructure:"unit,omitempty"`
	UnitFrom        Expression `mapstructure:"unit_from,omitempty"`
	Description     *string    `mapstructure:"description,omitempty"`
	DescriptionFrom Expression `mapstructure:"description_from,omitempty"`
	Value           Expression `mapstructure:"value,omitempty"`
	// ValueType is double or int.
	ValueType string `mapstructure:"value_type,omitempty"`
	// Type is a series type, such as gauge or total.
	Type       string      `mapstructure:"type,omitempty"`
	Monotonic  *bool       `mapstructure:"monotonic,omitempty"`
	Buckets    []float64   `mapstructure:"buckets,omitempty"`
	Attributes []Attribute `mapstructure:"attributes,omitempty"`
}

// Item gives a point for each message or, with Flatten, for each leaf of a tree.
type Item struct {
	Shape          Shape         `mapstructure:",squash"`
	Where          Expression    `mapstructure:"where,omitempty"`
	MetricFrom     Expression    `mapstructure:"metric_from,omitempty"`
	Flatten        Expression    `mapstructure:"flatten,omitempty"`
	Separator      *string       `mapstructure:"separator,omitempty"`
	NameOnly       bool          `mapstructure:"name_only,omitempty"`
	Optional       bool          `mapstructure:"optional,omitempty"`
	Default        *float64      `mapstructure:"default,omitempty"`
	ResetTolerance *float64      `mapstructure:"reset_tolerance,omitempty"`
	Hold           time.Duration `mapstructure:"hold,omitempty"`
	HoldInterval   time.Duration `mapstructure:"hold_interval,omitempty"`
	// NumericText makes flatten read numbers inside the strings of a format that has types.
	NumericText bool `mapstructure:"numeric_text,omitempty"`
	// WrapsAt is the value at which the device's total starts again from 0.
	WrapsAt float64 `mapstructure:"wraps_at,omitempty"`
	// States lists the values of an item of type state.
	States List[Text] `mapstructure:"states,omitempty"`
	// Timeout is the silence after which an item of type presence is 0.
	Timeout   time.Duration `mapstructure:"timeout,omitempty"`
	Overrides []Override    `mapstructure:"overrides,omitempty"`
}

// Override changes or drops the points of an item for which Where holds.
type Override struct {
	Shape            Shape      `mapstructure:",squash"`
	Where            Expression `mapstructure:"where,omitempty"`
	Drop             bool       `mapstructure:"drop,omitempty"`
	ClearAttributes  bool       `mapstructure:"clear_attributes,omitempty"`
	RemoveAttributes List[Text] `mapstructure:"remove_attributes,omitempty"`
	Log              Note       `mapstructure:"log,omitempty"`
}

// Note is a line in the Collector's own log.
type Note struct {
	Message Expression `mapstructure:"message,omitempty"`
	// Level is debug, info, warn or error.
	Level string `mapstructure:"level,omitempty"`
}

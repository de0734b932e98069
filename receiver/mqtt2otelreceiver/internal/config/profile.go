package config

import "go.opentelemetry.io/collector/confmap"

// Profile chooses a built-in rule file. It is typed as its name alone, or with a base.
type Profile struct {
	Name Text `mapstructure:"name,omitempty"`
	// Base replaces the first topic levels that the family usually has.
	Base Text `mapstructure:"base,omitempty"`
}

// UnmarshalScalar implements confmap.ScalarUnmarshaler.
func (p *Profile) UnmarshalScalar(value confmap.ScalarValue) error {
	if _, isDecoded := value.GetRaw().(Profile); isDecoded {
		return confmap.ErrValueNotApplicable
	}
	return p.Name.UnmarshalScalar(value)
}

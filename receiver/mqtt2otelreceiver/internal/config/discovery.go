package config

import (
	"go.opentelemetry.io/collector/confmap"
)

// Discovery turns on the protocols by which devices announce themselves. One that is nil is off.
type Discovery struct {
	HomeAssistant *ProtocolKeys `mapstructure:"home_assistant,omitempty"`
	Homie         *ProtocolKeys `mapstructure:"homie,omitempty"`
}

// ProtocolKeys are those of a protocol that acts as one rule. All but Prefix mean what they do in a rule or an item.
type ProtocolKeys struct {
	// Prefix is the start of the topics of announcements. By default it is the protocol's usual one.
	Prefix         Text             `mapstructure:"prefix,omitempty"`
	Where          Expression       `mapstructure:"where,omitempty"`
	Attributes     []Attribute      `mapstructure:"attributes,omitempty"`
	AttributesFrom List[Expression] `mapstructure:"attributes_from,omitempty"`
	Overrides      []Override       `mapstructure:"overrides,omitempty"`
	ErrorHandling  ErrorHandling    `mapstructure:"error_handling,omitempty"`
}

// Unmarshal implements confmap.Unmarshaler, so that a key with no value turns its protocol on too.
func (d *Discovery) Unmarshal(conf *confmap.Conf) error {
	err := conf.Unmarshal(d)
	for key, keys := range map[string]**ProtocolKeys{"home_assistant": &d.HomeAssistant, "homie": &d.Homie} {
		if *keys == nil && conf.IsSet(key) {
			*keys = &ProtocolKeys{}
		}
	}
	return err
}

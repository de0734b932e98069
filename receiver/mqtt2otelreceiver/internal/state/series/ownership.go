package series

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"

// Ownership reports whether a series belongs to this shard.
type Ownership func(attributes, resource attribute.Set) bool

func (o Ownership) includes(s *series) bool {
	return o == nil || o(s.attributes.Set(nil), s.identity.Value().Origin.Value().Resource.Set(nil))
}

// isShared reports whether every shard keeps the item's series of a type. Each needs an availability to end the values that it holds.
func (o *Options) isShared(typ *Type) bool {
	return o.ExportsAvailability != nil && typ == Availability
}

// IsMuted reports whether the reading's series is kept here, but exported by another shard.
func (r *Reading) IsMuted() bool {
	return r.Options.isShared(r.Type) && !r.Options.ExportsAvailability(r.Attributes, r.Metric.Origin.Value().Resource.Set(nil))
}

func (s *series) isMuted() bool {
	return s.item.isShared(s.identity.Value().typ) && !s.item.ExportsAvailability.includes(s)
}

// disown removes a series that has gone to another shard. An end point would cut into the values that the other shard sends.
func (s *Store) disown(state *series) {
	if state.hold != nil {
		s.holds.remove(state.hold)
		state.hold = nil
	}
	s.remove(state)
}

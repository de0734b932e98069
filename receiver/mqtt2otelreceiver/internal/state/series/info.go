package series

var info = &Type{
	Name: "info", Default: "1", ReadsText: true, Exclusive: true, Stateless: true, Notation: "%s = %s (info)",
	expand: recordOne, start: startGauge, restore: restoreGauge,
}

// recordOne records a 1, whatever a flattened leaf or an override has made the value.
func recordOne(s *Store, r *Reading) error {
	if !r.Value.IsNil() {
		r.Value = r.zeroOrOne(true)
	}
	_, err := s.record(r)
	return err
}

package value

// Limit returns the units that may be spent in all.
func (b *Budget) Limit() int { return b.limit }

// SetLimit changes the units that may be spent in all, until it is called again.
func (b *Budget) SetLimit(units int) { b.limit = units }

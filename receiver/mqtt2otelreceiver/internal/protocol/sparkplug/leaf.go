package sparkplug

// Leaf returns the name and unit that the birth gave the metric. It stays the same from one birth to the next.
func (e *Element) Leaf() string {
	name := e.table.name(e.definition)
	unit := e.table.unit(e.definition)
	if unit == "" {
		return name
	}
	return name + "\x00" + unit
}

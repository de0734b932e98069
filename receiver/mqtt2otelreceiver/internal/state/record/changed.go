package record

// Changed is the set of things that have changed since they were last saved.
// It notes nothing before the first Take, so that it costs nothing while nobody saves.
type Changed[K comparable] struct {
	keys map[K]struct{}
}

// Note marks something as added, changed or removed.
func (c *Changed[K]) Note(key K) {
	if c.keys != nil {
		c.keys[key] = struct{}{}
	}
}

// Take returns what was noted, and starts anew. At the first call nothing was noted, and everything must be saved.
func (c *Changed[K]) Take() (keys map[K]struct{}, first bool) {
	keys = c.keys
	c.keys = map[K]struct{}{}
	return keys, keys == nil
}

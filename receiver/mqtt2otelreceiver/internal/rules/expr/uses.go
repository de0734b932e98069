package expr

import "slices"

// UsesPayload reports whether the expression reads the payload, in any form. It is false for nil.
func (x *Expression) UsesPayload() bool {
	return x != nil && x.usesPayload()
}

// UsesPayload reports whether the condition reads the payload, in any form. It is false for nil.
func (c *Condition) UsesPayload() bool {
	return c != nil && c.usesPayload()
}

func (t *tree) usesPayload() bool {
	return t.hasQuery || slices.ContainsFunc(t.paths, (*path).readsPayload)
}

func (p *path) readsPayload() bool {
	return p.root.loops > 0 || slices.Contains([]string{"data", "payload", "payload_bytes"}, p.root.name)
}

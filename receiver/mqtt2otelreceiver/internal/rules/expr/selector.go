package expr

import (
	"hash/maphash"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Selector is a comparison such as data["kind"] == "pump" that a condition starts with, and is false without.
// Conditions whose selectors have the same Field need only one look at a message to tell which of them may hold.
type Selector struct {
	Field Field
	// Wanted is the hash of the literal.
	Wanted uint64
	path   *path
}

// Field says what a Selector compares.
type Field struct {
	path     string
	isNumber bool
}

var selectorSeed = maphash.MakeSeed()

// Selector returns nil if the condition is nil or has none.
func (c *Condition) Selector() *Selector {
	if c == nil {
		return nil
	}
	first := c.root
	if all, isJunction := first.(*junction); isJunction && !all.isOr {
		first = all.parts[0]
	}
	compared, isComparison := first.(*comparison)
	if !isComparison || compared.relation != relations["=="] {
		return nil
	}
	if s := newSelector(compared.left, compared.right); s != nil {
		return s
	}
	return newSelector(compared.right, compared.left)
}

func newSelector(read, literal node) *Selector {
	p, isPath := read.(*path)
	fixed, isFixed := literal.(*constant)
	// Each rule has vars of its own.
	if !isPath || p.computed != nil || p.root.name == "vars" {
		return nil
	}
	if !isFixed || fixed.Kind() != value.Text && !fixed.IsNumber() {
		return nil
	}
	return &Selector{Field: Field{path: p.String(), isNumber: fixed.IsNumber()}, Wanted: hashOf(fixed.Value), path: p}
}

// Read returns the hash of what the message has in the field. A selector that wants another hash is false.
// It reports false if the hash would not tell.
func (s *Selector) Read(env *Env) (hash uint64, ok bool) {
	env.evaluation = evaluation{inCondition: true}
	v, err := s.path.follow(env, s.path.steps)
	if s.Field.isNumber {
		v = env.numberIn(v)
	} else if v.IsNumber() {
		// Many texts are equal to one number, such as "7" and "7.0".
		return 0, false
	}
	return hashOf(v), err == nil && !env.hasFailed()
}

func hashOf(v value.Value) uint64 {
	switch {
	case v.IsNumber():
		return maphash.Comparable(selectorSeed, v.Float())
	case v.Kind() == value.Text:
		return maphash.String(selectorSeed, v.Raw())
	}
	return 0
}

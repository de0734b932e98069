package rewrite

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/ncalc"
)

// originalValueKey is the field in which DISSECT and GROK keep their input.
const originalValueKey = "original_value"

type transformedPayload struct {
	text   Value
	fields Fields
}

// Fields is a payload seen as a JSON object.
type Fields struct {
	// ForEach is the rule's `for_each`, if set: a list of one, so that the payload is parsed once.
	ForEach Value
	// Input is the text that the fields come from.
	Input Value
	// Derived are the fields that are computed from the tree. One that fails is left out.
	Derived []Field

	tree Value
	// hidden lists the keys of tree that only serve Derived.
	hidden []string
}

// Field is a key with its value.
type Field struct {
	Key, Value Value
}

// Transform returns the scope in which the payload is the result of expression.
// Only the last of a rule's transforms can have the rule's `for_each`.
func (s Scope) Transform(expression manifest.Text, last bool) Scope {
	r := rewriter{Scope: s, at: expression.Place}
	root := r.parse(expression.Value)
	var fields Fields
	c, _ := root.(ncalc.Call)
	switch {
	case len(c.Arguments) == 1 && strings.EqualFold(c.Name, "dissect"):
		fields = r.dissect(r.rewrite(c.Arguments[0]), last)
	case len(c.Arguments) == 1 && strings.EqualFold(c.Name, "grok"):
		fields = r.grok(r.rewrite(c.Arguments[0]), last)
	default:
		text := Text(r.rewrite(root))
		s.transformed = &transformedPayload{text, Fields{Input: text, tree: Call("ParseJSON", text)}}
		return s
	}
	s.transformed = &transformedPayload{fields.json(), fields}
	return s
}

// PayloadText returns the payload as text.
func (s Scope) PayloadText() Value {
	if s.transformed != nil {
		return s.transformed.text
	}
	return TextPath("payload")
}

// Fields returns the payload as a JSON object.
func (s Scope) Fields() Fields {
	if s.transformed != nil {
		return s.transformed.fields
	}
	s.Uses.JSON = true
	return Fields{Input: s.PayloadText(), tree: Path("data")}
}

// ForEach returns the `for_each` that the transforms need, or nothing.
func (s Scope) ForEach() string {
	if s.transformed == nil {
		return ""
	}
	return s.transformed.fields.ForEach.text
}

// parsed returns the fields that a converter finds in the payload.
func (r *rewriter) parsed(once bool, converter string, options ...Value) Fields {
	tree := r.checkedCall(anyKind, converter, r.PayloadText(), options...)
	fields := Fields{Input: r.PayloadText(), tree: tree}
	if once {
		fields.ForEach = List(tree)
		fields.tree = Path("element.value")
	}
	return fields
}

func (f *Fields) derive(key, value Value) { f.Derived = append(f.Derived, Field{key, value}) }

// Get returns a field.
func (f Fields) Get(key Value) Value {
	if i := slices.IndexFunc(f.Derived, func(field Field) bool { return field.Key.text == key.text }); i >= 0 {
		return f.Derived[i].Value
	}
	return f.tree.At(key)
}

// IsNull holds where a field is there, and is null.
func (f Fields) IsNull(key Value) Value {
	// Captures, which always come with a derived field, are never null.
	if len(f.Derived) > 0 {
		return Literal(false)
	}
	return And(Compare(f.Get(key), "==", Path("nil")), Test("ContainsValue", Call("Keys", f.tree), key))
}

// Plain returns the map of the fields that are not derived, without the given ones.
func (f Fields) Plain(without ...string) Value {
	keys := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.hidden, without))))
	if len(keys) == 0 {
		return f.tree
	}
	return Call("Omit", f.tree, List(literals(keys)...))
}

// Entry returns the field as a map, which is empty if the field fails.
func (f Field) Entry() Value { return Try(Entry(f.Key, f.Value), Path("{}")) }

func (f Fields) json() Value {
	parts := []Value{f.Plain()}
	for _, field := range f.Derived {
		parts = append(parts, field.Entry())
	}
	return call(textKind, "String", Call("Merge", List(parts...)))
}

package value

// TextKey holds an XML element's text beside its attributes and children.
const TextKey = "#text"

// Step is one key of a path: a map's key or a list's index. A negative index counts from the end.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Dialect says how forgiving a path is.
type Dialect bool

const (
	// Exact takes every step as written.
	Exact Dialect = false
	// Markup is for XML, whose shape changes with its content. A lone element is
	// its own [0], and an element without attributes is its own #text.
	Markup Dialect = true
)

// Get follows a path by scanning. Of equal keys the last counts, and all below null is null.
func (v Value) Get(path []Step, dialect Dialect) Value {
	for _, step := range path {
		switch {
		case v.kind == List && step.IsIndex:
			v = v.at(step.Index)
		case v.kind == Map && !step.IsIndex:
			v = v.member(step.Key)
		case v.kind != Null && (dialect != Markup || !v.isOwn(step)):
			return Value{}
		}
	}
	return v
}

func (v Value) at(index int) Value {
	if index < 0 {
		index += v.Count()
	}
	for c := v.cursor(); index >= 0 && c.next(); index-- {
		if index == 0 {
			return c.value()
		}
	}
	return Value{}
}

func (v Value) member(key string) Value {
	var found span
	for c := v.cursor(); c.next(); {
		if c.name() == key {
			found = c.member
		}
	}
	if found == (span{}) {
		return Value{}
	}
	return FromJSON(found.in(v.text))
}

// isOwn reports whether in Markup the step leads to v itself.
func (v Value) isOwn(step Step) bool {
	return step.IsIndex && (step.Index == 0 || step.Index == -1) || v.kind == Text && step.Key == TextKey
}

package rewrite

import (
	"strconv"
	"strings"
	"time"
)

// kind is what is known of a value's type before any message arrives.
type kind int

const (
	// anyKind is a value from a payload.
	anyKind kind = iota
	intKind
	doubleKind
	// numberKind is an integer or a double.
	numberKind
	textKind
	boolKind
	timeKind
	durationKind
)

// binding is how loosely OTTL source holds together, and so whether it needs parentheses.
type binding int

const (
	atom binding = iota
	product
	sum
	comparison
	conjunction
	disjunction
)

type source struct {
	text    string
	binding binding
}

// within returns the text for a place that takes nothing looser than limit.
func (s source) within(limit binding) string {
	if s.binding > limit {
		return "(" + s.text + ")"
	}
	return s.text
}

// Value is an OTTL expression with what is known about its result.
type Value struct {
	source
	kind kind
	// condition is a boolean's form with OTTL's operators, which only `where` allows.
	condition source
	// constant is the result of a literal.
	constant any
	// variable is the result of a variable, which is fixed for a subscription.
	variable *string
	// numeric is a simpler form, for a place that needs a number.
	numeric *Value
	// words marks text that cannot be a number.
	words bool
}

// Expression returns the OTTL source of the value.
func (v Value) Expression() string { return v.text }

// Condition returns the OTTL source of a boolean, for `where`.
func (v Value) Condition() string { return v.asCondition().text }

// Constant returns the result of a literal, and nil for any other value.
func (v Value) Constant() any { return v.constant }

// Fixed returns text that is the same for all messages of a subscription.
func (v Value) Fixed() (string, bool) {
	if v.variable != nil {
		return *v.variable, true
	}
	text, ok := v.constant.(string)
	return text, ok
}

// IsNumeric reports whether the value is sure to be a number or a boolean.
func (v Value) IsNumeric() bool { return v.isNumber() || v.kind == boolKind }

// IsText reports whether the value is sure to be text or a date.
func (v Value) IsText() bool { return v.kind == textKind || v.kind == timeKind }

func (v Value) isNumber() bool {
	return v.kind == intKind || v.kind == doubleKind || v.kind == numberKind
}

func (v Value) isTemporal() bool { return v.kind == timeKind || v.kind == durationKind }

func (v Value) asCondition() source {
	switch {
	case v.condition.text != "":
		return v.condition
	case v.kind == boolKind:
		return v.source
	}
	return Boolean(v).source
}

// Path returns an OTTL path of any type.
func Path(text string) Value { return path(anyKind, text) }

// TextPath returns an OTTL path that gives text.
func TextPath(text string) Value { return path(textKind, text) }

func path(result kind, text string) Value { return Value{source: source{text: text}, kind: result} }

// As returns a path that holds the result of v.
func (v Value) As(text string) Value {
	held := path(v.kind, text)
	if v.kind == boolKind {
		held.condition = source{text + " == true", comparison}
	}
	return held
}

// At returns a member of a map or a list.
func (v Value) At(key Value) Value { return Path(v.text + "[" + key.text + "]") }

// Literal returns a constant of one of the types that an NCalc literal has.
func Literal(constant any) Value {
	var v Value
	switch constant := constant.(type) {
	case string:
		v = TextPath(strconv.Quote(constant))
		v.words = strings.Trim(constant, "0123456789") != "" && !isNumberText(constant) || constant == ""
	case bool:
		v = path(boolKind, strconv.FormatBool(constant))
	case int64:
		v = path(intKind, strconv.FormatInt(constant, 10))
	case float64:
		v = path(doubleKind, strconv.FormatFloat(constant, 'f', -1, 64))
		if !strings.Contains(v.text, ".") {
			v.text += ".0"
		}
	case time.Time:
		return call(timeKind, "ParseTime", Literal(constant.Format(time.RFC3339)))
	case time.Duration:
		return call(durationKind, "Duration", Literal(constant.String()))
	}
	v.constant = constant
	return v
}

func isNumberText(text string) bool {
	_, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return err == nil && strings.ContainsAny(text, "0123456789")
}

// Call returns the result of a converter, of any type.
func Call(name string, arguments ...Value) Value { return call(anyKind, name, arguments...) }

func call(result kind, name string, arguments ...Value) Value {
	return path(result, name+"("+commaSeparated(arguments)+")")
}

// List returns a list.
func List(values ...Value) Value { return Path("[" + commaSeparated(values) + "]") }

// Entry returns a map with one member.
func Entry(key, value Value) Value { return Call("Entry", key, value) }

func commaSeparated(values []Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.text
	}
	return strings.Join(texts, ", ")
}

func commonKind(a, b Value) kind {
	switch {
	case a.kind == b.kind:
		return a.kind
	case a.isNumber() && b.isNumber():
		return numberKind
	}
	return anyKind
}

// Coalesce returns the first of values that is not nil.
func Coalesce(values ...Value) Value {
	first := values[0]
	if len(values) == 1 {
		return first
	}
	for _, v := range values[1:] {
		first.kind = commonKind(first, v)
	}
	return call(first.kind, "Coalesce", List(values...))
}

// Try returns v, or fallback where v fails or is nil.
func Try(v, fallback Value) Value { return call(commonKind(v, fallback), "Try", v, fallback) }

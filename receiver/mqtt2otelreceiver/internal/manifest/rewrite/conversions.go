package rewrite

import (
	"slices"
	"strconv"
	"strings"
)

// dateText is how .NET writes a date when no culture is set.
const dateText = "%m/%d/%Y %H:%M:%S"

// Number converts v to a number. Devices often send one as text, which NCalc takes and OTTL does not.
func Number(v Value) Value {
	switch {
	case v.numeric != nil:
		return *v.numeric
	case v.isNumber():
		return v
	}
	if text, ok := v.constant.(string); ok && isNumberText(text) {
		number, _ := strconv.ParseFloat(strings.TrimSpace(text), 64) // isNumberText has tried it.
		return Literal(number)
	}
	return call(doubleKind, "Number", v)
}

// Integer converts v to an integer, with half rounded to even.
func Integer(v Value) Value {
	if v.kind == intKind {
		return v
	}
	return call(intKind, "Int", Call("Round", Number(v)))
}

func double(v Value) Value {
	v = Number(v)
	if n, ok := v.constant.(int64); ok {
		return Literal(float64(n))
	}
	if v.kind == doubleKind {
		return v
	}
	return call(doubleKind, "Double", v)
}

// Boolean converts v to a boolean. Any number but 0 is true.
func Boolean(v Value) Value {
	if v.kind == boolKind {
		return v
	}
	return call(boolKind, "Bool", Number(v))
}

// Text converts v to text.
func Text(v Value) Value {
	switch v.kind {
	case textKind:
		return v
	case boolKind:
		return If(v, Literal("True"), Literal("False"))
	case timeKind:
		return call(textKind, "FormatTime", v, Literal(dateText))
	}
	if n, ok := v.constant.(int64); ok {
		return Literal(strconv.FormatInt(n, 10))
	}
	return call(textKind, "String", v)
}

// Time converts v to a time, which is in UTC unless it has an offset.
func Time(v Value) Value {
	if v.kind == timeKind {
		return v
	}
	return call(timeKind, "ParseTime", v)
}

// Sniffed gives text the type that it looks like.
func Sniffed(text Value) Value {
	v := Call("ParseScalar", text)
	v.numeric = new(Number(text))
	return v
}

// Join returns the values as one text.
func Join(values ...Value) Value {
	var parts []Value
	var constant strings.Builder
	endConstant := func() {
		if constant.Len() > 0 {
			parts = append(parts, Literal(constant.String()))
			constant.Reset()
		}
	}
	for _, v := range values {
		// Concat writes numbers itself.
		if v.constant != nil || v.kind == boolKind || v.kind == timeKind {
			v = Text(v)
		}
		if text, ok := v.constant.(string); ok {
			constant.WriteString(text)
		} else {
			endConstant()
			parts = append(parts, v)
		}
	}
	endConstant()
	switch len(parts) {
	case 0:
		return Literal("")
	case 1:
		return Text(parts[0])
	}
	joined := call(textKind, "Concat", List(parts...), Literal(""))
	joined.words = slices.ContainsFunc(parts, func(part Value) bool { return part.words })
	return joined
}

// Reading returns the simplest form of v for an item's value, which the receiver makes a number by itself.
func Reading(v Value) Value {
	if v.numeric != nil {
		return *v.numeric
	}
	return v
}

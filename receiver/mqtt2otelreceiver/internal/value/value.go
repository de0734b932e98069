// Package value is the one kind of value that every payload format decodes to.
// Lists and maps stay JSON text and are read in place, so no tree is ever built.
package value

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds. Absent is the zero value: a key that is not there.
const (
	Absent Kind = iota
	Null
	Bool
	Double
	Int
	Text
	Time
	Bytes
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a number", "text", "a time", "bytes", "a list", "a map"}[k]
}

// Value is a scalar, a list or a map. It is immutable.
type Value struct {
	// text is a Text's content, a container's JSON, or the digits that a number was sent with.
	text string
	bits uint64
	kind Kind
}

// NewNull returns the null value.
func NewNull() Value { return Value{kind: Null} }

// NewText returns text, which must be valid UTF-8.
func NewText(text string) Value { return Value{kind: Text, text: text} }

// NewValidText is NewText for text that may hold any bytes.
func NewValidText(text string) Value { return NewText(ValidText(text)) }

// NewBytes returns bytes, which need not be text.
func NewBytes(raw string) Value { return Value{kind: Bytes, text: raw} }

// NewDouble returns a double.
func NewDouble(f float64) Value { return Value{kind: Double, bits: math.Float64bits(f)} }

// NewFloat32 returns the double that a float was meant as: 21.3, and not 21.299999237060547. A whole number stays exact.
func NewFloat32(f float32) Value { return NewDouble(widen(f)) }

// NewInt returns an integer.
func NewInt(i int64) Value { return Value{kind: Int, bits: uint64(i)} }

// NewInteger returns a whole number as a payload holds it: a Double, unless that would round it.
func NewInteger(i int64) Value {
	if -maxExact <= i && i <= maxExact {
		return NewDouble(float64(i))
	}
	return NewInt(i)
}

// NewUnsigned returns an integer, or its digits as text if it is past int64, as the JSON decoder does.
func NewUnsigned(n uint64) Value {
	if n > math.MaxInt64 {
		return NewText(strconv.FormatUint(n, 10))
	}
	return NewInt(int64(n))
}

// NewBool returns a boolean.
func NewBool(b bool) Value {
	if b {
		return Value{kind: Bool, bits: 1}
	}
	return Value{kind: Bool}
}

// NewTime returns a time. It is kept as text, which holds any year and the offset.
func NewTime(t time.Time) Value { return Value{kind: Time, text: t.Format(time.RFC3339Nano)} }

// NewZonelessTime returns a time that was written with no zone, so that t's own is only assumed.
func NewZonelessTime(t time.Time) Value {
	v := NewTime(t)
	v.bits = 1
	return v
}

// IsZoneless reports whether v comes from NewZonelessTime.
func (v Value) IsZoneless() bool { return v.kind == Time && v.bits == 1 }

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// IsContainer reports whether v is a list or a map.
func (v Value) IsContainer() bool { return v.kind >= List }

// IsNumber reports whether v is a Double or an Int.
func (v Value) IsNumber() bool { return v.kind == Double || v.kind == Int }

// IsNil reports whether v is absent or null.
func (v Value) IsNil() bool { return v.kind <= Null }

// Len returns the bytes of text that v refers to, which is what it costs to read it all.
func (v Value) Len() int { return len(v.text) }

// Bool returns a Bool's value.
func (v Value) Bool() bool { return v.bits != 0 }

// Raw returns the content of Bytes.
func (v Value) Raw() string { return v.text }

// Int returns an Int's value.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns a Double's or an Int's value.
func (v Value) Float() float64 {
	if v.kind == Int {
		return float64(v.Int())
	}
	return math.Float64frombits(v.bits)
}

// String returns v as text: bytes as base64, a container as JSON, and nil as nothing.
func (v Value) String() string {
	switch v.kind {
	case Bool:
		return strconv.FormatBool(v.Bool())
	case Int:
		return strconv.FormatInt(v.Int(), 10)
	case Double:
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case Bytes:
		return base64.StdEncoding.EncodeToString([]byte(v.text))
	case List, Map:
		return strings.ReplaceAll(v.text, bytesMark, "")
	default:
		return v.text
	}
}

// Digits is String, except that a number is written as it was sent, with no digit rounded away.
func (v Value) Digits() string {
	if v.kind == Double && v.text != "" {
		return v.text
	}
	return v.String()
}

// Whole returns a Double that has no fraction as an Int, and any other value as it is.
func (v Value) Whole() Value {
	if v.kind == Double {
		if f := v.Float(); f == math.Trunc(f) && math.Abs(f) <= maxExact {
			return NewInt(int64(f))
		}
	}
	return v
}

// ValidText replaces the bytes in text that are not UTF-8.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// Cut returns at most the first n bytes of text, and never a part of a character.
func Cut(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:max(n, 0)]
}

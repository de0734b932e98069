package jinja

import (
	"math"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type kind uint8

const (
	undefined kind = iota
	none
	boolean
	integer
	float
	text
	list
	tuple
	mapping
)

func (k kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "a number", "text", "a list", "a tuple", "a map"}[k]
}

// origin says what a value depends on. The result of an operation has the highest origin of its operands.
type origin uint8

const (
	fromTemplate origin = iota
	fromPayload
	// fromAbsence marks a value that is what it is because the payload lacks a key.
	fromAbsence
)

// object is a value of Python. The zero value is Jinja's undefined.
type object struct {
	kind   kind
	origin origin
	// isAssigned tells a variable that was set to undefined from one that was never set.
	isAssigned bool
	bits       uint64
	// text is the content of a text, or the JSON of a container from the payload.
	text string
	// members is nil for a container from the payload. Those of a map are its keys and values in turn.
	members *[]object
}

func newBool(b bool) object {
	if b {
		return object{kind: boolean, bits: 1}
	}
	return object{kind: boolean}
}

func newInt(n int64) object { return object{kind: integer, bits: uint64(n)} }

func newFloat(f float64) object { return object{kind: float, bits: math.Float64bits(f)} }

func newText(s string) object { return object{kind: text, text: s} }

func newContainer(k kind, members []object) object { return object{kind: k, members: &members} }

// fromJSON tells integers from floats by how they are written, since Python prints them differently.
func fromJSON(v value.Value) object {
	var o object
	switch v.Kind() {
	case value.Absent:
		return object{origin: fromAbsence}
	case value.Null:
		o.kind = none
	case value.Bool:
		o = newBool(v.Bool())
	case value.Int:
		o = newInt(v.Int())
	case value.Double:
		o = newFloat(v.Float())
		if v.Whole().Kind() == value.Int && !strings.ContainsAny(v.Digits(), ".eE") {
			o = newInt(int64(v.Float()))
		}
	case value.List:
		o = object{kind: list, text: v.Raw()}
	case value.Map:
		o = object{kind: mapping, text: v.Raw()}
	default:
		o = newText(v.Raw())
	}
	o.origin = fromPayload
	return o
}

// from raises the origin of a value to that of something that it was computed from.
func (o object) from(operand origin) object {
	o.origin = max(o.origin, operand)
	return o
}

// chosenBy gives a constant the origin of the condition that chose it. A value from the payload is real whatever chose it.
func (o object) chosenBy(condition origin) object {
	if o.origin == fromTemplate {
		o.origin = condition
	}
	return o
}

// isNumber includes booleans, which are integers in Python.
func (o object) isNumber() bool { return o.isWhole() || o.kind == float }

func (o object) isWhole() bool { return o.kind == boolean || o.kind == integer }

func (o object) isContainer() bool { return o.kind >= list }

func (o object) whole() int64 { return int64(o.bits) }

func (o object) float() float64 {
	if o.kind == float {
		return math.Float64frombits(o.bits)
	}
	return float64(o.whole())
}

func (r *Renderer) isTrue(o object) bool {
	switch {
	case o.isNumber():
		return o.float() != 0
	case o.isContainer():
		return len(r.members(o)) > 0
	}
	return o.text != ""
}

// scalarText is Python's str for all but containers.
func (o object) scalarText() string {
	switch o.kind {
	case none:
		return "None"
	case boolean:
		return [...]string{"False", "True"}[o.bits]
	case integer:
		return strconv.FormatInt(o.whole(), 10)
	case float:
		return floatText(o.float())
	}
	return o.text
}

func floatText(f float64) string {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'f', -1, 64), "+"))
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// text is Python's str.
func (r *Renderer) text(o object) string {
	if !o.isContainer() {
		return o.scalarText()
	}
	return string(r.appendQuoted(nil, o))
}

var brackets = map[kind]string{list: "[]", tuple: "()", mapping: "{}"}

// appendQuoted is Python's repr, except that it escapes nothing. No reading depends on that.
func (r *Renderer) appendQuoted(out []byte, o object) []byte {
	if len(out) > maxTextLength {
		r.fail(errTooLong)
	}
	switch {
	case !r.spend(stepCost + len(o.text)):
		return out
	case o.kind == undefined:
		return append(out, "Undefined"...)
	case o.kind == text:
		return append(out, "'"+o.text+"'"...)
	case !o.isContainer():
		return append(out, o.scalarText()...)
	}
	out = append(out, brackets[o.kind][0])
	members := r.members(o)
	for i, member := range members {
		if o.kind == mapping && i%2 == 1 {
			out = append(out, ": "...)
		} else if i > 0 {
			out = append(out, ", "...)
		}
		out = r.appendQuoted(out, member)
	}
	if o.kind == tuple && len(members) == 1 {
		out = append(out, ',')
	}
	return append(out, brackets[o.kind][1])
}

package value

import (
	"encoding/base64"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// bytesMark starts the JSON string, in base64, that stands for Bytes in a list or a map.
// No payload can imitate it, since all text is valid UTF-8 and this byte is not.
const bytesMark = "\xff"

// FromJSON reads JSON that is known to be valid, UTF-8, trimmed and of limited depth.
func FromJSON(json string) Value {
	result := gjson.Parse(json)
	return fromResult(&result)
}

func fromResult(r *gjson.Result) Value {
	switch r.Type {
	case gjson.String:
		if encoded, isBytes := strings.CutPrefix(r.Str, bytesMark); isBytes {
			raw, _ := base64.StdEncoding.DecodeString(encoded) // Builder wrote it.
			return NewBytes(string(raw))
		}
		return NewText(r.Str)
	case gjson.Number:
		if math.Abs(r.Num) >= maxExact && !strings.ContainsAny(r.Raw, ".eE") {
			return bigInteger(r.Raw)
		}
		return Value{kind: Double, bits: math.Float64bits(r.Num), text: r.Raw}
	case gjson.True, gjson.False:
		return NewBool(r.Type == gjson.True)
	case gjson.JSON:
		if r.Raw[0] == '[' {
			return Value{kind: List, text: r.Raw}
		}
		return Value{kind: Map, text: r.Raw}
	default:
		return NewNull()
	}
}

// bigInteger keeps every digit: as an integer if it fits, and otherwise as text.
func bigInteger(digits string) Value {
	if i, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return NewInt(i)
	}
	return NewText(digits)
}

// Members yields a container's members in document order. A list's keys are empty.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.IsContainer() {
			gjson.Result{Type: gjson.JSON, Raw: v.text}.ForEach(func(key, member gjson.Result) bool {
				return yield(key.Str, fromResult(&member))
			})
		}
	}
}

// Builder writes a list or a map. The zero value is ready for Begin.
type Builder struct {
	json []byte
	// closers holds the closing bracket of each container that is open.
	closers []byte
}

// Begin opens a List or a Map, as the root or as the next member.
func (b *Builder) Begin(kind Kind) {
	b.separate()
	brackets := "{}"
	if kind == List {
		brackets = "[]"
	}
	b.json = append(b.json, brackets[0])
	b.closers = append(b.closers, brackets[1])
}

// End closes the innermost container.
func (b *Builder) End() {
	last := len(b.closers) - 1
	b.json = append(b.json, b.closers[last])
	b.closers = b.closers[:last]
}

// Key starts a member of a map.
func (b *Builder) Key(key string) {
	b.separate()
	b.json = append(gjson.AppendJSONString(b.json, key), ':')
}

// Add writes a member of a list, or the value after Key. What JSON cannot hold becomes null.
func (b *Builder) Add(v Value) {
	b.separate()
	switch {
	case v.kind == Text || v.kind == Time:
		b.json = gjson.AppendJSONString(b.json, v.text)
	case v.kind == Bytes:
		b.json = append(base64.StdEncoding.AppendEncode(append(b.json, `"`+bytesMark...), []byte(v.text)), '"')
	case v.IsContainer():
		b.json = append(b.json, v.text...)
	case v.IsNil() || v.kind == Double && !isFinite(v.Float()):
		b.json = append(b.json, "null"...)
	case v.kind == Double && math.Abs(v.Float()) >= math.MaxInt64:
		// Plain digits would be read back as an integer too big to be a number.
		b.json = strconv.AppendFloat(b.json, v.Float(), 'e', -1, 64)
	default:
		b.json = append(b.json, v.String()...)
	}
}

// Put writes a member of a map.
func (b *Builder) Put(key string, v Value) {
	b.Key(key)
	b.Add(v)
}

// Len returns the bytes written so far.
func (b *Builder) Len() int { return len(b.json) }

// Value closes what is open and returns the root.
func (b *Builder) Value() Value {
	for len(b.closers) > 0 {
		b.End()
	}
	return FromJSON(string(b.json))
}

func (b *Builder) separate() {
	if n := len(b.json); n > 0 && !strings.ContainsRune("[{:", rune(b.json[n-1])) {
		b.json = append(b.json, ',')
	}
}

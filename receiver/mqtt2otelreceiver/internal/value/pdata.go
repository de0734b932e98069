package value

import (
	"encoding/hex"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// CopyTo writes v as an attribute or a body, where a whole number is an integer.
func (v Value) CopyTo(dest pcommon.Value) {
	switch {
	case v.kind == Text:
		dest.SetStr(v.text)
	case v.IsContainer():
		copyJSON(v.text, 0, dest)
	default:
		v.Whole().copyScalar(dest)
	}
}

func (v Value) copyScalar(dest pcommon.Value) {
	switch v.kind {
	case Bool:
		dest.SetBool(v.Bool())
	case Double:
		dest.SetDouble(v.Float())
	case Int:
		dest.SetInt(v.Int())
	case Text, Time:
		dest.SetStr(v.text)
	case Bytes:
		dest.SetEmptyBytes().FromRaw([]byte(v.text))
	}
}

// copyJSON writes the value that starts at i, and returns its end. It reads each byte once, however deep it lies.
func copyJSON(text string, i int, dest pcommon.Value) int {
	switch text[i] {
	case '[':
		list := dest.SetEmptySlice()
		i = nextToken(text, i+1)
		for text[i] != ']' {
			end := copyJSON(text, i, list.AppendEmpty())
			i = nextToken(text, end)
		}
		return i + 1
	case '{':
		entries := dest.SetEmptyMap()
		i = nextToken(text, i+1)
		for text[i] != '}' {
			keyEnd := stringEnd(text, i)
			end := copyJSON(text, nextToken(text, keyEnd), entries.PutEmpty(unquote(text[i:keyEnd])))
			i = nextToken(text, end)
		}
		return i + 1
	}
	end := valueEnd(text, i)
	FromJSON(text[i:end]).Whole().copyScalar(dest)
	return end
}

// ToAny returns v in the types of OTTL.
func (v Value) ToAny() any {
	switch v.kind {
	case Bool:
		return v.Bool()
	case Double:
		return v.Float()
	case Int:
		return v.Int()
	case Text:
		return v.text
	case Bytes:
		return []byte(v.text)
	case Time:
		if t, err := time.Parse(time.RFC3339Nano, v.text); err == nil {
			return t
		}
		return v.text
	case List, Map:
		dest := pcommon.NewValueEmpty()
		v.CopyTo(dest)
		if v.kind == List {
			return dest.Slice()
		}
		return dest.Map()
	default:
		return nil
	}
}

// FromAny reads what OTTL, YAML or a parser gave. A duration becomes seconds, and an ID hex digits.
func FromAny(raw any) (Value, error) {
	if v, ok := fromSimple(raw); ok {
		return v, nil
	}
	var b Builder
	if err := b.addAny(raw); err != nil {
		return Value{}, err
	}
	return b.Value(), nil
}

func fromSimple(raw any) (Value, bool) {
	switch raw := raw.(type) {
	case nil:
		return NewNull(), true
	case Value:
		return raw, true
	case bool:
		return NewBool(raw), true
	case float64:
		return NewDouble(raw), true
	case int64:
		return NewInt(raw), true
	case int:
		return NewInt(int64(raw)), true
	case uint64:
		return NewUnsigned(raw), true
	case string:
		return NewValidText(raw), true
	case []byte:
		return NewBytes(string(raw)), true
	case pcommon.TraceID:
		return NewText(hex.EncodeToString(raw[:])), true
	case pcommon.SpanID:
		return NewText(hex.EncodeToString(raw[:])), true
	case time.Time:
		return NewTime(raw), true
	case time.Duration:
		return NewDouble(raw.Seconds()), true
	case pcommon.Value:
		if raw.Type() != pcommon.ValueTypeMap && raw.Type() != pcommon.ValueTypeSlice {
			return fromSimple(raw.AsRaw())
		}
	}
	return Value{}, false
}

func (b *Builder) addAny(raw any) error {
	if v, ok := fromSimple(raw); ok {
		b.Add(v)
		return nil
	}
	var err error
	add := func(member any) {
		if err == nil {
			err = b.addAny(member)
		}
	}
	switch raw := raw.(type) {
	case pcommon.Value:
		if raw.Type() == pcommon.ValueTypeMap {
			return b.addAny(raw.Map())
		}
		return b.addAny(raw.Slice())
	case pcommon.Map:
		b.Begin(Map)
		for key, member := range raw.All() {
			b.Key(key)
			add(member)
		}
	case map[string]any:
		b.Begin(Map)
		for _, key := range slices.Sorted(maps.Keys(raw)) {
			b.Key(key)
			add(raw[key])
		}
	case pcommon.Slice:
		b.Begin(List)
		for _, member := range raw.All() {
			add(member)
		}
	default:
		list := reflect.ValueOf(raw)
		if list.Kind() != reflect.Slice {
			return errors.New("the result is neither a number, a text, a boolean, a time, a list nor a map")
		}
		b.Begin(List)
		for _, member := range list.Seq2() {
			add(member.Interface())
		}
	}
	b.End()
	return err
}

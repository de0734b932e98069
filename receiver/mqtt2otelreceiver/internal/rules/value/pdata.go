package value

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// CopyTo writes v as an attribute or a body, where a whole number is an integer.
func (v Value) CopyTo(dest pcommon.Value) {
	if v.kind == Text {
		dest.SetStr(v.text)
		return
	}
	v.copyTo(dest, Value.Whole)
}

func (v Value) copyTo(dest pcommon.Value, number func(Value) Value) {
	switch v = number(v); v.kind {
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
	case List:
		list := dest.SetEmptySlice()
		for _, member := range v.Members() {
			member.copyTo(list.AppendEmpty(), number)
		}
	case Map:
		entries := dest.SetEmptyMap()
		for key, member := range v.Members() {
			member.copyTo(entries.PutEmpty(key), number)
		}
	}
}

// Size is an upper bound of the bytes that v takes in OTLP.
func (v Value) Size() int {
	const framing = 12
	size := framing
	switch {
	case v.IsContainer():
		for key, member := range v.Members() {
			if size += member.Size(); v.kind == Map {
				size += framing + len(key)
			}
		}
	case v.kind == Text || v.kind == Time || v.kind == Bytes:
		size += len(v.text)
	}
	return size
}

// maxMapMembers bounds a map that is copied into pdata, which takes quadratic time to fill one.
const maxMapMembers = 4096

// CheckWidth reports a map in v that is too wide for CopyTo or ToAny.
func (v Value) CheckWidth() error {
	// No member is shorter than `"":0,`.
	if !v.IsContainer() || len(v.text) < 5*maxMapMembers {
		return nil
	}
	count := 0
	for _, member := range v.Members() {
		if count++; v.kind == Map && count > maxMapMembers {
			return fmt.Errorf("a map with more than %d members can only be read by key, for_each or flatten", maxMapMembers)
		}
		if err := member.CheckWidth(); err != nil {
			return err
		}
	}
	return nil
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
		v.copyTo(dest, func(number Value) Value { return number })
		if v.kind == List {
			return dest.Slice()
		}
		return dest.Map()
	default:
		return nil
	}
}

// FromAny reads what OTTL, YAML or a parser gave. A duration becomes seconds, and bytes become base64.
func FromAny(raw any) (Value, error) {
	if v, ok := scalarFromAny(raw); ok {
		return v, nil
	}
	var b Builder
	if err := b.addAny(raw); err != nil {
		return Value{}, err
	}
	return b.Value(), nil
}

func scalarFromAny(raw any) (Value, bool) {
	switch raw := raw.(type) {
	case nil:
		return NewNull(), true
	case bool:
		return NewBool(raw), true
	case float64:
		return NewDouble(raw), true
	case int64:
		return NewInt(raw), true
	case int:
		return NewInt(int64(raw)), true
	case uint64:
		return bigInteger(fmt.Sprint(raw)), true
	case string:
		return NewText(ValidText(raw)), true
	case []byte:
		return NewText(base64.StdEncoding.EncodeToString(raw)), true
	case time.Time:
		return NewTime(raw), true
	case time.Duration:
		return NewDouble(raw.Seconds()), true
	case pcommon.Value:
		if raw.Type() != pcommon.ValueTypeMap && raw.Type() != pcommon.ValueTypeSlice {
			return scalarFromAny(raw.AsRaw())
		}
	}
	return Value{}, false
}

func (b *Builder) addAny(raw any) error {
	if v, ok := scalarFromAny(raw); ok {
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
			return fmt.Errorf("a %T cannot be used as a value", raw)
		}
		b.Begin(List)
		for _, member := range list.Seq2() {
			add(member.Interface())
		}
	}
	b.End()
	return err
}

// ValidText replaces the bytes in text that are not UTF-8.
func ValidText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

package value

import (
	"encoding/base64"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// This file reads JSON that is known to be valid.

// FromJSON reads JSON that is known to be valid, UTF-8, trimmed and of limited depth.
func FromJSON(json string) Value {
	if json == "" {
		return NewNull()
	}
	switch json[0] {
	case '{':
		return Value{kind: Map, text: json}
	case '[':
		return Value{kind: List, text: json}
	case '"':
		text := unquote(json)
		if encoded, isBytes := strings.CutPrefix(text, bytesMark); isBytes {
			raw, _ := base64.StdEncoding.DecodeString(encoded) // Builder wrote it.
			return NewBytes(string(raw))
		}
		return NewText(text)
	case 't', 'f':
		return NewBool(json[0] == 't')
	case 'n':
		return NewNull()
	}
	f, _ := parseFloat(json) // A number out of range is infinite.
	if math.Abs(f) >= maxExact && !strings.ContainsAny(json, ".eE") {
		return bigInteger(json)
	}
	return Value{kind: Double, bits: math.Float64bits(f), text: json}
}

// bigInteger keeps every digit: as an integer if it fits, and otherwise as text.
func bigInteger(digits string) Value {
	if i, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return NewInt(i)
	}
	return NewText(digits)
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') >= 0 {
		return gjson.Parse(quoted).Str
	}
	return quoted[1 : len(quoted)-1]
}

// span is a part of a text.
type span struct{ start, end int32 }

func newSpan(start, end int) span { return span{int32(start), int32(end)} }

func (s span) in(text string) string { return text[s.start:s.end] }

// cursor steps through the members of the container that starts before at.
// Unlike gjson's ForEach, it does not convert the numbers that it passes. For one such as 5e-324 that takes over 20 µs.
type cursor struct {
	text  string
	at    int
	isMap bool
	// key includes its quotes, and is empty in a list.
	key, member span
}

func (v Value) cursor() cursor { return cursor{text: v.text, at: 1, isMap: v.kind == Map} }

func (c *cursor) next() bool {
	text := c.text
	start := nextToken(text, c.at)
	if start >= len(text) || text[start] == '}' || text[start] == ']' {
		return false
	}
	if c.isMap {
		end := stringEnd(text, start)
		c.key = newSpan(start, end)
		start = nextToken(text, end)
	}
	c.at = valueEnd(text, start)
	c.member = newSpan(start, c.at)
	return true
}

func (c *cursor) name() string {
	if !c.isMap {
		return ""
	}
	return unquote(c.key.in(c.text))
}

func (c *cursor) value() Value { return FromJSON(c.member.in(c.text)) }

// nextToken passes over white space, commas and colons.
func nextToken(text string, i int) int {
	for i < len(text) && (text[i] <= ' ' || text[i] == ',' || text[i] == ':') {
		i++
	}
	return i
}

func stringEnd(text string, quote int) int {
	for i := quote + 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(text)
}

func valueEnd(text string, i int) int {
	switch text[i] {
	case '"':
		return stringEnd(text, i)
	case '{', '[':
		return containerEnd(text, i)
	}
	for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != '}' && text[i] != ']' {
		i++
	}
	return i
}

func containerEnd(text string, i int) int {
	for depth := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// Members yields a container's members in document order. A list's keys are empty.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for c := v.cursor(); v.IsContainer() && c.next(); {
			if !yield(c.name(), c.value()) {
				return
			}
		}
	}
}

// Count returns the number of a container's members.
func (v Value) Count() int {
	if v.kind == List {
		return int(gjson.Get(v.text, "#").Int())
	}
	count := 0
	for c := v.cursor(); v.kind == Map && c.next(); {
		count++
	}
	return count
}

// smallMap is the number of keys up to which comparing each with each is faster than hashing.
const smallMap = 24

// DistinctMembers is Members, except that of a map's equal keys only the last is yielded.
func (v Value) DistinctMembers() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) { v.eachDistinct(yield) }
}

func (v Value) eachDistinct(yield func(string, Value) bool) {
	if v.kind != Map {
		v.Members()(yield)
		return
	}
	var keys [smallMap]string
	var members [smallMap]span
	count := 0
	for c := v.cursor(); c.next(); count++ {
		if count == smallMap {
			v.eachDistinctByHash(yield)
			return
		}
		keys[count] = c.name()
		members[count] = c.member
	}
	for i, key := range keys[:count] {
		if !slices.Contains(keys[i+1:count], key) && !yield(key, FromJSON(members[i].in(v.text))) {
			return
		}
	}
}

// lastMembers gives the last member of a map for each key.
func (v Value) lastMembers() map[string]span {
	last := map[string]span{}
	for c := v.cursor(); c.next(); {
		last[c.name()] = c.member
	}
	return last
}

func (v Value) eachDistinctByHash(yield func(string, Value) bool) {
	last := v.lastMembers()
	for c := v.cursor(); c.next(); {
		if key := c.name(); last[key] == c.member && !yield(key, c.value()) {
			return
		}
	}
}

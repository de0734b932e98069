package value

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// bytesMark starts the JSON string, in base64, that stands for Bytes in a list or a map.
// No payload can imitate it, since all text is valid UTF-8 and this byte is not.
const bytesMark = "\xff"

// maxKeptBuffer is the largest buffer that Reset keeps.
const maxKeptBuffer = 64 << 10

// Builder writes a list or a map. The zero value is ready for Begin.
type Builder struct {
	json []byte
	// closers holds the closing bracket of each container that is open.
	closers []byte
	index   indexer
}

// Reset starts over, and keeps a small buffer for the next value.
func (b *Builder) Reset() {
	if cap(b.json) > maxKeptBuffer {
		b.json = nil
	}
	b.json = b.json[:0]
	b.closers = b.closers[:0]
	b.index = indexer{}
}

// Grow makes room for so many more bytes.
func (b *Builder) Grow(bytes int) { b.json = slices.Grow(b.json, bytes) }

// Begin opens a List or a Map, as the root or as the next member.
func (b *Builder) Begin(kind Kind) {
	b.separate()
	b.index.begin(len(b.json))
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
	b.index.end(len(b.json))
}

// Key starts a member of a map. Bytes of the key that are not UTF-8 are replaced.
func (b *Builder) Key(key string) {
	b.separate()
	start := len(b.json)
	b.json = append(appendQuoted(b.json, key), ':')
	end := len(b.json) - len(":")
	b.index.next.key = newSpan(start, end)
	b.index.next.keyHasEscapes = end-start != len(key)+len(`""`)
}

// Add writes a member of a list, or the value after Key. What JSON cannot hold becomes null.
func (b *Builder) Add(v Value) {
	b.separate()
	start := len(b.json)
	switch v.kind {
	case Double:
		b.json = appendDouble(b.json, v)
	case Int:
		b.json = strconv.AppendInt(b.json, v.Int(), 10)
	case Bool:
		b.json = strconv.AppendBool(b.json, v.Bool())
	case Text, Time:
		b.json = appendQuoted(b.json, v.text)
	case Bytes:
		b.json = append(b.json, `"`+bytesMark...)
		b.json = base64.StdEncoding.AppendEncode(b.json, []byte(v.text))
		b.json = append(b.json, '"')
	case List, Map:
		b.json = append(b.json, v.text...)
	default:
		b.json = append(b.json, "null"...)
	}
	b.index.add(start, len(b.json))
}

// appendDouble keeps the digits that the number was sent with, if JSON allows them.
func appendDouble(json []byte, v Value) []byte {
	f := v.Float()
	if v.text == "" {
		if longer, isShort := appendShort(json, f); isShort {
			return longer
		}
	}
	size := math.Abs(f)
	switch {
	case !isFinite(f):
		return append(json, "null"...)
	case size < maxExact && isJSONNumber(v.text):
		return append(json, v.text...)
	case size >= math.MaxInt64 || f != 0 && size < 1e-20:
		// Plain digits would be read back as an integer too big to be a number, or take hundreds of zeros.
		return strconv.AppendFloat(json, f, 'e', -1, 64)
	case v.Whole().kind == Int:
		return strconv.AppendInt(json, v.Whole().Int(), 10)
	}
	return strconv.AppendFloat(json, f, 'f', -1, 64)
}

func isJSONNumber(text string) bool {
	p := parser{text: text}
	return p.number(0) == len(text)
}

// AddDigits is Add for a number that is already spelled as JSON, which saves reading it.
func (b *Builder) AddDigits(digits string) {
	b.separate()
	b.json = append(b.json, digits...)
	b.index.add(len(b.json)-len(digits), len(b.json))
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
	root := FromJSON(string(b.json))
	b.index.finish(root)
	return root
}

func (b *Builder) separate() {
	if n := len(b.json); n > 0 && b.json[n-1] != '[' && b.json[n-1] != '{' && b.json[n-1] != ':' {
		b.json = append(b.json, ',')
	}
}

// isPlain marks the bytes that stand for themselves in a JSON string.
var isPlain = func() (plain [256]bool) {
	for c := byte(' '); c <= '~'; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

func appendQuoted(json []byte, text string) []byte {
	for i := range len(text) {
		if !isPlain[text[i]] {
			return gjson.AppendJSONString(json, text)
		}
	}
	return append(append(append(json, '"'), text...), '"')
}

package value

import (
	"encoding/base64"
	"math"
	"strconv"

	"github.com/tidwall/gjson"
)

// bytesMark starts the JSON string, in base64, that stands for Bytes in a list or a map.
// No payload can imitate it, since all text is valid UTF-8 and this byte is not.
const bytesMark = "\xff"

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
	b.json, b.closers, b.index = b.json[:0], b.closers[:0], indexer{}
}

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
	b.index.next.key, b.index.next.keyHasEscapes = newSpan(start, end), end-start != len(key)+len(`""`)
}

// Add writes a member of a list, or the value after Key. What JSON cannot hold becomes null.
func (b *Builder) Add(v Value) {
	b.separate()
	start, isShort := len(b.json), false
	if v.kind == Double && v.text == "" {
		b.json, isShort = appendShort(b.json, v.Float())
	}
	switch {
	case isShort:
	case v.kind == Text || v.kind == Time:
		b.json = appendQuoted(b.json, v.text)
	case v.kind == Bytes:
		b.json = append(base64.StdEncoding.AppendEncode(append(b.json, `"`+bytesMark...), []byte(v.text)), '"')
	case v.IsContainer():
		b.json = append(b.json, v.text...)
	case v.IsNil() || v.kind == Double && !isFinite(v.Float()):
		b.json = append(b.json, "null"...)
	case v.kind == Double && math.Abs(v.Float()) < maxExact && (&parser{text: v.text}).number(0) == len(v.text):
		b.json = append(b.json, v.text...)
	case v.kind == Double && (math.Abs(v.Float()) >= math.MaxInt64 || v.Float() != 0 && math.Abs(v.Float()) < 1e-20):
		// Plain digits would be read back as an integer too big to be a number, or take hundreds of zeros.
		b.json = strconv.AppendFloat(b.json, v.Float(), 'e', -1, 64)
	case v.Whole().kind == Int:
		b.json = strconv.AppendInt(b.json, v.Whole().Int(), 10)
	case v.kind == Double:
		b.json = strconv.AppendFloat(b.json, v.Float(), 'f', -1, 64)
	default:
		b.json = strconv.AppendBool(b.json, v.Bool())
	}
	b.index.add(start, len(b.json))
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

package decode

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The major types of RFC 8949.
const (
	cborUnsigned = iota
	cborNegative
	cborBytes
	cborText
	cborList
	cborMap
	cborTag
	cborSimple
)

// What the low bits of an item's first byte may say.
const (
	cborFalse      = 20
	cborTrue       = 21
	cborOneByte    = 24
	cborFloat16    = 25
	cborFloat32    = 26
	cborFloat64    = 27
	cborIndefinite = 31
)

const (
	tagBignum          = 2
	tagNegativeBignum  = 3
	tagDecimalFraction = 4
	tagBigfloat        = 5
	tagRational        = 30
	// The content of these tags is a position in a table that the sender keeps, and would pass for a reading.
	tagStringReference = 25
	tagSharedReference = 29
	tagFirstRecord     = 57342
	tagLastRecord      = 57599
)

const (
	cborBreak = "\xff"
	// cborCost is charged for each byte, and bignumCost for each number that is made of a tag.
	cborCost   = 4
	bignumCost = 256
	// maxBignumSize is the size in bytes past which no double holds a bignum.
	maxBignumSize = 128
)

var (
	errNotWellFormed = errors.New("an item starts with a byte that may not stand there")
	errNoFraction    = errors.New("a decimal fraction, a bigfloat or a rational number is not a list of two integers")
	errReference     = errors.New("it uses an extension that refers back to earlier values; " +
		"turn off string references, value sharing or records in the sender")
)

func parseCBOR(p *Payload) (value.Value, error) {
	content, err := p.Bytes()
	if err != nil {
		return value.Value{}, err
	}
	data, err := p.build(len(content), func(w *writer) {
		r := cborReader{rest: content, w: w}
		w.spend(cborCost * len(content))
		r.item()
		w.fail(checkEnd(len(r.rest)))
	})
	return data, malformed("CBOR", err)
}

// cborReader checks and reads CBOR in one pass. A library's tree would lose the order of keys and the width of floats.
// It allocates nothing by a length in the payload, so a false length just runs into the payload's end.
type cborReader struct {
	rest string
	w    *writer
}

// cborHead is the start of an item. The argument is a number, a length, a tag or the bits of a float.
type cborHead struct {
	major, info byte
	argument    uint64
}

// take returns nothing if the payload is shorter than length.
func (r *cborReader) take(length uint64) string {
	if length > uint64(len(r.rest)) {
		r.w.fail(errFalseLength)
		return ""
	}
	taken := r.rest[:length]
	r.rest = r.rest[length:]
	return taken
}

// head returns the integer 0 once there is an error, which ends every loop.
func (r *cborReader) head() cborHead {
	first := r.take(1)
	if r.w.err != nil {
		return cborHead{}
	}
	h := cborHead{major: first[0] >> 5, info: first[0] & 0x1f}
	switch {
	case h.info < cborOneByte:
		h.argument = uint64(h.info)
	case h.info <= cborFloat64:
		for _, b := range bytesOf(r.take(1 << (h.info - cborOneByte))) {
			h.argument = h.argument<<8 | uint64(b)
		}
	case h.info != cborIndefinite || h.major < cborBytes || h.major > cborMap:
		r.w.fail(errNotWellFormed)
	}
	// A simple value below 32 has only the form of one byte.
	if h.major == cborSimple && h.info == cborOneByte && h.argument < 32 {
		r.w.fail(errNotWellFormed)
	}
	return h
}

// contentHead passes over the tags that stand for their content.
func (r *cborReader) contentHead() cborHead {
	for tags := 0; ; tags++ {
		h := r.head()
		tag := h.argument
		switch {
		case h.major != cborTag || tagBignum <= tag && tag <= tagBigfloat || tag == tagRational:
			return h
		case tag == tagStringReference || tag == tagSharedReference || tagFirstRecord <= tag && tag <= tagLastRecord:
			r.w.fail(errReference)
		case tags > r.w.depthLeft+1:
			r.w.fail(value.ErrTooDeep)
		}
	}
}

// nextMember reports whether the item that h starts has another member after so many. If not, it takes the item's end.
func (r *cborReader) nextMember(h cborHead, read uint64) bool {
	switch {
	case r.w.err != nil:
		return false
	case h.info != cborIndefinite:
		return read < h.argument
	case !strings.HasPrefix(r.rest, cborBreak):
		return true
	}
	r.take(1)
	return false
}

func (r *cborReader) item() {
	h := r.contentHead()
	switch {
	case h.major == cborList:
		r.w.enter(value.List)
		for read := uint64(0); r.nextMember(h, read); read++ {
			r.item()
		}
		r.w.leave()
	case h.major == cborMap:
		r.w.enter(value.Map)
		for read := uint64(0); r.nextMember(h, read); read++ {
			r.w.key(r.key())
			r.item()
		}
		r.w.leave()
	case h.major == cborSimple && h.info == cborFloat32:
		r.w.addFloat32(math.Float32frombits(uint32(h.argument)))
	default:
		r.w.add(r.scalar(h))
	}
}

func (r *cborReader) key() string {
	h := r.contentHead()
	if h.major == cborText {
		return r.content(h)
	}
	return keyText(r.scalar(h))
}

func (r *cborReader) scalar(h cborHead) value.Value {
	switch h.major {
	case cborUnsigned:
		return value.NewUnsigned(h.argument)
	case cborNegative:
		if h.argument > math.MaxInt64 {
			return value.NewText(r.integer(h).String())
		}
		return value.NewInt(-1 - int64(h.argument))
	case cborBytes:
		return value.NewBytes(r.content(h))
	case cborText:
		return value.NewValidText(r.content(h))
	case cborTag:
		return r.taggedNumber(h)
	case cborSimple:
		return simpleValue(h)
	}
	r.w.fail(errContainerKey)
	return value.Value{}
}

// content returns a string of bytes or of text, which may come in chunks.
func (r *cborReader) content(h cborHead) string {
	if h.info != cborIndefinite {
		return r.take(h.argument)
	}
	var joined strings.Builder
	for r.nextMember(h, 0) {
		chunk := r.head()
		if chunk.major != h.major || chunk.info == cborIndefinite {
			r.w.fail(errNotWellFormed)
		}
		joined.WriteString(r.take(chunk.argument))
	}
	return joined.String()
}

func simpleValue(h cborHead) value.Value {
	switch h.info {
	case cborFalse, cborTrue:
		return value.NewBool(h.info == cborTrue)
	case cborFloat16:
		return value.NewDouble(float64(float16.Frombits(uint16(h.argument)).Float32()))
	case cborFloat32:
		return value.NewFloat32(math.Float32frombits(uint32(h.argument)))
	case cborFloat64:
		return value.NewDouble(math.Float64frombits(h.argument))
	}
	return value.NewNull()
}

// taggedNumber gives an infinity for a number out of range, which is written as null.
func (r *cborReader) taggedNumber(tag cborHead) value.Value {
	if tag.argument == tagBignum || tag.argument == tagNegativeBignum {
		n := r.integer(tag)
		if n.IsInt64() {
			return value.NewInt(n.Int64())
		}
		return value.NewDouble(nearestDouble(n))
	}
	first, second := r.integerPair()
	switch tag.argument {
	case tagBigfloat:
		// Past this exponent, every mantissa gives 0 or an infinity.
		const maxExponent = 4096
		exponent := min(max(nearestDouble(first), -maxExponent), maxExponent)
		return value.NewDouble(math.Ldexp(nearestDouble(second), int(exponent)))
	case tagRational:
		return value.NewDouble(nearestDouble(first) / nearestDouble(second))
	}
	digits := second.String() + "e" + first.String()
	r.w.spend(numberCost(digits))
	f, _ := strconv.ParseFloat(digits, 64)
	return value.NewDouble(f)
}

func nearestDouble(n *big.Int) float64 {
	f, _ := n.Float64()
	return f
}

// integerPair reads a list of two integers.
func (r *cborReader) integerPair() (first, second *big.Int) {
	list := r.head()
	if list.major != cborList || list.info != cborIndefinite && list.argument != 2 {
		r.w.fail(errNoFraction)
	}
	first = r.integer(r.head())
	second = r.integer(r.head())
	if r.nextMember(list, 2) {
		r.w.fail(errNoFraction)
	}
	return first, second
}

// integer reads an integer or a bignum.
func (r *cborReader) integer(h cborHead) *big.Int {
	r.w.spend(bignumCost)
	n := new(big.Int)
	switch {
	case h.major == cborUnsigned || h.major == cborNegative:
		n.SetUint64(h.argument)
	case h.major != cborTag || h.argument != tagBignum && h.argument != tagNegativeBignum:
		r.w.fail(errNoFraction)
	default:
		n.SetBytes(bytesOf(r.bignumBytes()))
	}
	if h.major == cborNegative || h.major == cborTag && h.argument == tagNegativeBignum {
		n.Not(n)
	}
	return n
}

func (r *cborReader) bignumBytes() string {
	h := r.head()
	if h.major == cborBytes {
		raw := strings.TrimLeft(r.content(h), "\x00")
		if len(raw) <= maxBignumSize {
			return raw
		}
	}
	r.w.fail(errors.New("a bignum is not a string of at most 128 bytes"))
	return ""
}

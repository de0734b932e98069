package decode

import (
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/fxamacker/cbor/v2"
	"github.com/x448/float16"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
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
	cborBreak = 0xff

	tagBignum          = 2
	tagNegativeBignum  = 3
	tagDecimalFraction = 4
	// The content of these tags is a position in a table that the sender keeps, and would pass for a reading.
	tagStringReference = 25
	tagSharedReference = 29
	tagFirstRecord     = 57342
	tagLastRecord      = 57599

	// cborCheckCost and cborCost are charged for each byte, which is checked and then read.
	cborCheckCost = 2
	cborCost      = 4
	// bignumCost is charged for each number that is made of a tag.
	bignumCost = 256
	// maxBignumSize is the size in bytes past which no double holds a bignum.
	maxBignumSize = 128
)

var (
	errDecimalFraction = errors.New("a decimal fraction is not a list of two integers")
	errReference       = errors.New("it uses an extension that refers back to earlier values; turn off string references, value sharing or records in the sender")
)

// newCBOR leaves the check of the payload to the library, and reads it itself,
// since the library would build a tree in memory and lose the order of keys.
func newCBOR(_ config.Decode, set Settings) (parser, error) {
	const leastNesting = 4 // The library takes no lower limit.
	mode, err := cbor.DecOptions{
		MaxNestedLevels: max(set.MaxDepth+1, leastNesting), MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32,
	}.DecMode()
	return func(p *Payload) (value.Value, error) {
		content, err := p.Bytes()
		if err != nil {
			return value.Value{}, err
		}
		if err = p.Budget.Spend(cborCheckCost * len(content)); err == nil {
			err = checkCBOR(mode, content)
		}
		if err != nil {
			return value.Value{}, malformed("CBOR", err)
		}
		data, err := p.build(len(content), func(w *writer) {
			r := cborReader{rest: content, w: w}
			w.spend(cborCost * len(content))
			r.item()
		})
		return data, malformed("CBOR", err)
	}, err
}

func checkCBOR(mode cbor.DecMode, content string) error {
	err := mode.Wellformed(bytesOf(content))
	if err == nil {
		return nil
	}
	_, isTooDeep := errors.AsType[*cbor.MaxNestedLevelError](err)
	_, isLongList := errors.AsType[*cbor.MaxArrayElementsError](err)
	_, isLongMap := errors.AsType[*cbor.MaxMapPairsError](err)
	switch {
	case isTooDeep:
		return ErrTooDeep
	case isLongList || isLongMap || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return errFalseLength
	}
	return errors.New(strings.TrimPrefix(err.Error(), "cbor: "))
}

// cborReader reads CBOR that is known to be well-formed, so it checks no length.
type cborReader struct {
	rest string
	w    *writer
}

// cborHead is the start of an item. The argument is a number, a length, a tag or the bits of a float.
type cborHead struct {
	major, info byte
	argument    uint64
}

func (r *cborReader) take(length uint64) (taken string) {
	taken, r.rest = r.rest[:length], r.rest[length:]
	return taken
}

func (r *cborReader) head() cborHead {
	first := r.take(1)[0]
	h := cborHead{major: first >> 5, info: first & 0x1f}
	if h.info < cborOneByte {
		h.argument = uint64(h.info)
	} else if h.info != cborIndefinite {
		for _, b := range bytesOf(r.take(1 << (h.info - cborOneByte))) {
			h.argument = h.argument<<8 | uint64(b)
		}
	}
	return h
}

// contentHead passes over the tags that stand for their content.
func (r *cborReader) contentHead() cborHead {
	for {
		switch h := r.head(); {
		case h.major != cborTag || tagBignum <= h.argument && h.argument <= tagDecimalFraction:
			return h
		case h.argument == tagStringReference || h.argument == tagSharedReference || tagFirstRecord <= h.argument && h.argument <= tagLastRecord:
			r.w.fail(errReference)
		}
	}
}

// hasMore reports whether the item that h starts has another member after so many.
func (r *cborReader) hasMore(h cborHead, read uint64) bool {
	switch {
	case r.w.err != nil:
		return false
	case h.info != cborIndefinite:
		return read < h.argument
	case r.rest[0] != cborBreak:
		return true
	}
	r.take(1)
	return false
}

func (r *cborReader) item() {
	switch h := r.contentHead(); h.major {
	case cborList:
		r.w.enter(value.List)
		for read := uint64(0); r.hasMore(h, read); read++ {
			r.item()
		}
		r.w.leave()
	case cborMap:
		r.w.enter(value.Map)
		for read := uint64(0); r.hasMore(h, read); read++ {
			if r.w.key(r.key()); r.w.err == nil {
				r.item()
			}
		}
		r.w.leave()
	case cborSimple:
		if h.info == cborFloat32 {
			r.w.addFloat32(math.Float32frombits(uint32(h.argument)))
		} else {
			r.w.add(simpleValue(h))
		}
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
		return unsigned(h.argument)
	case cborNegative:
		if h.argument > math.MaxInt64 {
			return value.NewText(r.integer(h).String())
		}
		return value.NewInt(-1 - int64(h.argument))
	case cborBytes:
		return value.NewBytes(r.content(h))
	case cborText:
		return validText(r.content(h))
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
	for r.hasMore(h, 0) {
		joined.WriteString(r.take(r.head().argument))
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

func (r *cborReader) taggedNumber(tag cborHead) value.Value {
	if tag.argument == tagDecimalFraction {
		return r.decimalFraction()
	}
	n := r.integer(tag)
	if n.IsInt64() {
		return value.NewInt(n.Int64())
	}
	f, _ := n.Float64()
	return value.NewDouble(f)
}

func (r *cborReader) decimalFraction() value.Value {
	list := r.head()
	exponentAndMantissa := make([]*big.Int, 0, 2)
	for list.major == cborList && len(exponentAndMantissa) < 2 && r.hasMore(list, uint64(len(exponentAndMantissa))) {
		exponentAndMantissa = append(exponentAndMantissa, r.integer(r.head()))
	}
	if len(exponentAndMantissa) < 2 || r.hasMore(list, 2) {
		r.w.fail(errDecimalFraction)
		return value.Value{}
	}
	digits := exponentAndMantissa[1].String() + "e" + exponentAndMantissa[0].String()
	r.w.spend(numberCost(digits))
	// A number out of range comes back as an infinity, which is null.
	f, _ := strconv.ParseFloat(digits, 64)
	return value.NewDouble(f)
}

// integer reads an integer or a bignum.
func (r *cborReader) integer(h cborHead) *big.Int {
	r.w.spend(bignumCost)
	n := new(big.Int)
	switch {
	case h.major == cborUnsigned || h.major == cborNegative:
		n.SetUint64(h.argument)
	case h.major != cborTag || h.argument != tagBignum && h.argument != tagNegativeBignum:
		r.w.fail(errDecimalFraction)
	default:
		n.SetBytes(bytesOf(r.bignumBytes()))
	}
	if h.major == cborNegative || h.major == cborTag && h.argument == tagNegativeBignum {
		n.Not(n)
	}
	return n
}

func (r *cborReader) bignumBytes() string {
	if h := r.head(); h.major == cborBytes {
		if raw := strings.TrimLeft(r.content(h), "\x00"); len(raw) <= maxBignumSize {
			return raw
		}
	}
	r.w.fail(errors.New("a bignum is not a string of at most 128 bytes"))
	return ""
}

package decode

import (
	"errors"

	"github.com/tinylib/msgp/msgp"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// msgpackCost is charged for each byte.
	msgpackCost = 4
	// timestampExtension is the type -1, the only one that MessagePack itself defines.
	timestampExtension = 0xff
	// ext8 to ext32 are the first bytes of the extensions that state their length.
	ext8  = 0xc7
	ext32 = 0xc9
)

func parseMessagePack(p *Payload) (value.Value, error) {
	content, err := p.Bytes()
	if err != nil {
		return value.Value{}, err
	}
	data, err := p.build(len(content), func(w *writer) {
		r := msgpackReader{rest: bytesOf(content), w: w}
		w.spend(msgpackCost * len(content))
		r.item()
		w.fail(checkEnd(len(r.rest)))
	})
	return data, malformed("MessagePack", err)
}

// msgpackReader allocates nothing by a length in the payload, so a false one just runs into the payload's end.
type msgpackReader struct {
	rest []byte
	w    *writer
}

// next takes a value off the payload with one of the library's functions.
func next[T any](r *msgpackReader, read func([]byte) (T, []byte, error)) T {
	v, rest, err := read(r.rest)
	r.moveTo(rest, err)
	return v
}

func (r *msgpackReader) moveTo(rest []byte, err error) {
	switch {
	case err == nil:
		r.rest = rest
	case errors.Is(err, msgp.ErrShortBytes):
		r.w.fail(errFalseLength)
	default:
		// The library's errors name its own types.
		r.w.fail(errors.New("a value has a type that MessagePack does not define, or a malformed timestamp"))
	}
}

func (r *msgpackReader) item() {
	switch kind := msgp.NextType(r.rest); kind {
	case msgp.ArrayType:
		r.w.enter(value.List)
		for left := next(r, msgp.ReadArrayHeaderBytes); left > 0 && r.w.err == nil; left-- {
			r.item()
		}
		r.w.leave()
	case msgp.MapType:
		r.w.enter(value.Map)
		for left := next(r, msgp.ReadMapHeaderBytes); left > 0 && r.w.err == nil; left-- {
			r.w.key(keyText(r.scalar(msgp.NextType(r.rest))))
			r.item()
		}
		r.w.leave()
	case msgp.Float32Type:
		r.w.addFloat32(next(r, msgp.ReadFloat32Bytes))
	default:
		r.w.add(r.scalar(kind))
	}
}

func (r *msgpackReader) scalar(kind msgp.Type) value.Value {
	switch kind {
	case msgp.StrType:
		return value.NewValidText(textOf(next(r, msgp.ReadStringZC)))
	case msgp.IntType:
		return value.NewInt(next(r, msgp.ReadInt64Bytes))
	case msgp.UintType:
		return value.NewUnsigned(next(r, msgp.ReadUint64Bytes))
	case msgp.Float64Type:
		return value.NewDouble(next(r, msgp.ReadFloat64Bytes))
	case msgp.Float32Type:
		return value.NewFloat32(next(r, msgp.ReadFloat32Bytes))
	case msgp.BoolType:
		return value.NewBool(next(r, msgp.ReadBoolBytes))
	case msgp.BinType:
		return value.NewBytes(textOf(next(r, msgp.ReadBytesZC)))
	case msgp.ArrayType, msgp.MapType:
		r.w.fail(errContainerKey)
	case msgp.NilType, msgp.InvalidType:
		// Skip says what is wrong with an invalid one.
		r.moveTo(msgp.Skip(r.rest))
	default:
		return r.extension()
	}
	return value.NewNull()
}

// extension gives a timestamp as a time, and an application's own type as its bytes.
func (r *msgpackReader) extension() value.Value {
	whole := r.rest
	r.moveTo(msgp.Skip(whole))
	if r.w.err != nil {
		return value.Value{}
	}
	whole = whole[:len(whole)-len(r.rest)]
	typeAt := 1
	if ext8 <= whole[0] && whole[0] <= ext32 {
		typeAt += 1 << (whole[0] - ext8) // The length stands before the type.
	}
	if whole[typeAt] != timestampExtension {
		return value.NewBytes(textOf(whole[typeAt+1:]))
	}
	t, _, err := msgp.ReadTimeUTCBytes(whole)
	r.moveTo(r.rest, err)
	return value.NewTime(t)
}

package expr

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var (
	// toPlainBase64 also takes the alphabet for URLs, and text with or without padding.
	toPlainBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "")
	toPlainHex    = strings.NewReplacer("0x", "", "0X", "", " ", "", "\t", "", "\r", "", "\n", "", ":", "", "-", "")
	fieldTypeName = regexp.MustCompile(`^(?:u?int8|(?:u?int(?:16|24)|float16)[bl]e|(?:u?int|float)(?:32|64)[bl]e(?:_swapped)?)$`)
)

func bytesConverters() []factory {
	return []factory{newConverter("Bytes", toBytes), newConverter("Unpack", unpack)}
}

func toBytes(args *struct {
	Text     getter
	Encoding string
},
) (exprFunc, error) {
	decodeText, known := map[string]func(string) ([]byte, error){
		"base64": func(text string) ([]byte, error) {
			return base64.RawStdEncoding.DecodeString(strings.TrimRight(toPlainBase64.Replace(text), "=\r\n"))
		},
		"hex": func(text string) ([]byte, error) { return hex.DecodeString(toPlainHex.Replace(text)) },
	}[args.Encoding]
	if !known {
		return nil, fmt.Errorf("%q is not one of base64, hex", args.Encoding)
	}
	return mapValue(args.Text, func(_ *Env, v value.Value) (value.Value, error) {
		switch {
		case v.Kind() == value.Bytes:
			return v, nil
		case v.Kind() != value.Text && !v.IsNumber():
			return v, fmt.Errorf("the converter Bytes takes text, not %s", v.Kind())
		case v == value.NewText(""):
			return value.NewNull(), nil
		}
		// A payload of hex digits that has no letter is decoded as a number.
		raw, err := decodeText(v.Digits())
		if err != nil {
			return v, fmt.Errorf("%.80q is not %s: %w", v.Digits(), args.Encoding, err)
		}
		return value.NewBytes(string(raw)), nil
	}), nil
}

// fieldType is how a number is laid out in bytes.
type fieldType struct {
	size                                         int
	isFloat, isSigned, isLittleEndian, isSwapped bool
}

func parseFieldType(name string) (fieldType, error) {
	if !fieldTypeName.MatchString(name) {
		return fieldType{}, fmt.Errorf("%q is not a type such as uint8, int16le, uint24be, float32be or uint32be_swapped", name)
	}
	bits, err := strconv.Atoi(strings.TrimFunc(name, func(r rune) bool { return r > '9' }))
	return fieldType{
		size: bits / 8, isFloat: name[0] == 'f', isSigned: name[0] == 'i',
		isLittleEndian: strings.Contains(name, "le"), isSwapped: strings.HasSuffix(name, "_swapped"),
	}, err
}

// read gives a number as a payload would hold it, so that division keeps its fraction.
func (t fieldType) read(field string) value.Value {
	var bits uint64
	for i := range t.size {
		if t.isLittleEndian {
			i = t.size - 1 - i
		}
		if t.isSwapped {
			i ^= t.size - 2
		}
		bits = bits<<8 | uint64(field[i])
	}
	var number value.Value
	switch unused := 64 - 8*t.size; {
	case t.isSigned:
		return value.NewInteger(int64(bits) << unused >> unused)
	case !t.isFloat && bits > math.MaxInt64:
		return value.NewText(strconv.FormatUint(bits, 10))
	case !t.isFloat:
		return value.NewInteger(int64(bits))
	case t.size == 2:
		number = value.NewDouble(float64(float16.Frombits(uint16(bits)).Float32()))
	case t.size == 4:
		number = value.NewFloat32(math.Float32frombits(uint32(bits)))
	default:
		number = value.NewDouble(math.Float64frombits(bits))
	}
	if math.IsNaN(number.Float()) || math.IsInf(number.Float(), 0) {
		return value.NewNull()
	}
	return number
}

func unpack(args *struct {
	Bytes, Offset getter
	Type          string
},
) (exprFunc, error) {
	field, err := parseFieldType(args.Type)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, env *Env) (any, error) {
		return mapValue(args.Bytes, func(env *Env, frame value.Value) (value.Value, error) {
			if frame.Kind() != value.Bytes {
				return frame, fmt.Errorf("the converter Unpack takes bytes, not %s; use payload_bytes or Bytes", frame.Kind())
			}
			offset, err := env.readNumber(ctx, args.Offset)
			switch offset = offset.Whole(); {
			case err != nil || offset.IsNil():
				return offset, err
			case offset.Kind() != value.Int || offset.Int() < 0:
				return offset, fmt.Errorf("the offset of Unpack must be a whole number from 0, not %s", offset)
			case offset.Int() > int64(frame.Len()-field.size):
				return offset, fmt.Errorf("%s at offset %s is past the end of %d bytes", args.Type, offset, frame.Len())
			}
			return field.read(frame.Raw()[offset.Int():]), nil
		})(ctx, env)
	}, nil
}

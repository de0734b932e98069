package expr

import (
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

var bytesConverters = map[string]converter{
	"Bytes":  {params: params("text", "encoding"), bind: bindBytes},
	"Unpack": {params: params("bytes", "offset", "type"), bind: bindUnpack},
}

var (
	toPlainBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "")
	toPlainHex    = strings.NewReplacer("0x", "", "0X", "", " ", "", "\t", "", "\r", "", "\n", "", ":", "", "-", "")
	fieldTypeName = regexp.MustCompile(`^(?:u?int8|(?:u?int(?:16|24)|float16)[bl]e|(?:u?int|float)(?:32|64)[bl]e(?:_swapped)?)$`)
)

var byteEncodings = map[string]func(string) ([]byte, error){"base64": decodeBase64, "hex": decodeHex}

// decodeBase64 also takes the alphabet for URLs, and text with or without padding.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.DecodeString(strings.TrimRight(toPlainBase64.Replace(text), "=\r\n"))
}

func decodeHex(text string) ([]byte, error) { return hex.DecodeString(toPlainHex.Replace(text)) }

func bindBytes(site *callSite) (function, error) {
	encoding := site.text(1)
	decode, err := choose(site, 1, byteEncodings)
	return onFirst(func(_ *Env, v value.Value) (value.Value, error) {
		switch {
		case v.Kind() == value.Bytes:
			return v, nil
		case v.Kind() != value.Text && !v.IsNumber():
			return v, errTakes("text", operandOf(v))
		case v == value.NewText(""):
			return value.NewNull(), nil
		}
		// Hex digits without a letter among them are a number to the JSON decoder.
		raw, err := decode(v.Digits())
		if err != nil {
			return v, fmt.Errorf("%.80q is not %s", v.Digits(), encoding)
		}
		return value.NewBytes(string(raw)), nil
	}), err
}

// fieldType is how a number is laid out in bytes.
type fieldType struct {
	size           int
	isFloat        bool
	isSigned       bool
	isLittleEndian bool
	// isSwapped is true if the 16-bit words come in reverse order.
	isSwapped bool
}

func parseFieldType(name string) (fieldType, error) {
	if !fieldTypeName.MatchString(name) {
		return fieldType{}, fmt.Errorf("%q is not a type such as uint8, int16le, uint24be, float32be or uint32be_swapped", name)
	}
	bits, err := strconv.Atoi(strings.TrimFunc(name, func(r rune) bool { return r > '9' }))
	return fieldType{
		size:           bits / 8,
		isFloat:        strings.HasPrefix(name, "float"),
		isSigned:       strings.HasPrefix(name, "int"),
		isLittleEndian: strings.Contains(name, "le"),
		isSwapped:      strings.HasSuffix(name, "_swapped"),
	}, err
}

// read gives the number at the start of field.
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
	unusedBits := 64 - 8*t.size
	var number value.Value
	switch {
	case t.isSigned:
		return value.NewInteger(int64(bits) << unusedBits >> unusedBits)
	case !t.isFloat && bits > math.MaxInt64:
		return value.NewUnsigned(bits)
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

func bindUnpack(site *callSite) (function, error) {
	typeName := site.text(2)
	field, err := parseFieldType(typeName)
	return func(env *Env, args []operand) (operand, error) {
		data := args[0]
		if data.Kind() != value.Bytes {
			return operand{}, fmt.Errorf("%w; use payload_bytes or Bytes", errTakes("bytes", data))
		}
		number, err := env.number(env.Separators, args[1].Value)
		offset := number.Whole()
		switch {
		case err != nil || offset.IsNil():
			return operandOf(offset), err
		case offset.Kind() != value.Int || offset.Int() < 0:
			return operand{}, fmt.Errorf("the offset must be a whole number from 0, not %s", offset)
		case offset.Int() > int64(data.Len()-field.size):
			return operand{}, fmt.Errorf("%s at offset %s is past the end of %d bytes", typeName, offset, data.Len())
		}
		return operandOf(field.read(data.Raw()[offset.Int():])), nil
	}, err
}

package sparkplug

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// The field numbers of each message, from the Sparkplug 3.0 specification.
const (
	payloadTimestamp = 1
	payloadMetrics   = 2
	payloadSeq       = 3
	payloadUUID      = 4
	payloadBody      = 5

	metricName       = 1
	metricAlias      = 2
	metricTimestamp  = 3
	metricDatatype   = 4
	metricHistorical = 5
	metricTransient  = 6
	metricIsNull     = 7
	metricProperties = 9
	metricValues     = 10

	templateMetrics      = 2
	templateIsDefinition = 5

	propertySetKeys   = 1
	propertySetValues = 2
	propertyListSets  = 1

	propertyDatatype = 1
	propertyIsNull   = 2
	propertyValues   = 3

	dataSetColumns = 2
	dataSetTypes   = 3
	dataSetRows    = 4
	rowCells       = 1
	cellValues     = 1
)

var errMalformed = errors.New("the payload is not Sparkplug B")

// reader steps through the fields of one protobuf message. It stops at the first error, which it keeps.
// Generated code takes five times as long for a data message, because it allocates for every field.
type reader struct {
	rest []byte
	err  error

	number   protowire.Number
	wireType protowire.Type
	bits     uint64
	content  []byte
}

func (r *reader) next() bool {
	if len(r.rest) == 0 || r.err != nil {
		return false
	}
	var size int
	r.number, r.wireType, size = protowire.ConsumeTag(r.rest)
	if !r.advance(size) {
		return false
	}
	switch r.wireType {
	case protowire.VarintType:
		r.bits, size = protowire.ConsumeVarint(r.rest)
	case protowire.Fixed64Type:
		r.bits, size = protowire.ConsumeFixed64(r.rest)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(r.rest)
		r.bits = uint64(bits)
	case protowire.BytesType:
		r.content, size = protowire.ConsumeBytes(r.rest)
	default:
		r.err = fmt.Errorf("%w: it is not protobuf", errMalformed)
		return false
	}
	return r.advance(size)
}

func (r *reader) advance(size int) bool {
	if size < 0 {
		r.err = fmt.Errorf("%w: it is cut short, or is not protobuf", errMalformed)
		return false
	}
	r.rest = r.rest[size:]
	return true
}

// seek moves to the next field that has the number.
func (r *reader) seek(number protowire.Number) bool {
	for r.next() {
		if r.number == number {
			return true
		}
	}
	return false
}

func (r *reader) expect(wireType protowire.Type) {
	if r.wireType != wireType {
		r.err = fmt.Errorf("%w: protobuf field %d has the wrong type", errMalformed, r.number)
		r.bits = 0
		r.content = nil
	}
}

func (r *reader) varint() uint64 {
	r.expect(protowire.VarintType)
	return r.bits
}

func (r *reader) bytes() []byte {
	r.expect(protowire.BytesType)
	return r.content
}

// optional is an integer field that may be left out, and for which 0 is a value.
type optional struct {
	value uint64
	isSet bool
}

func some(value uint64) optional { return optional{value: value, isSet: true} }

// slot says which member of a protobuf oneof holds a value. The first six are alike in metrics, properties and cells.
type slot uint8

const (
	noSlot slot = iota
	intSlot
	longSlot
	floatSlot
	doubleSlot
	booleanSlot
	stringSlot

	bytesSlot    = stringSlot + 1
	dataSetSlot  = stringSlot + 2
	templateSlot = stringSlot + 3

	propertySetSlot  = stringSlot + 1
	propertyListSlot = stringSlot + 2
)

// rawValue is a value as it is on the wire, before a datatype gives it meaning.
type rawValue struct {
	content []byte
	bits    uint64
	slot    slot
}

// read takes r's field if it is in the oneof that starts at the field number first and ends with the slot last.
func (v *rawValue) read(r *reader, first protowire.Number, last slot) {
	if r.number < first || r.number >= first+protowire.Number(last) {
		return
	}
	v.slot = intSlot + slot(r.number-first)
	switch v.slot {
	case intSlot, longSlot, booleanSlot:
		r.expect(protowire.VarintType)
	case floatSlot:
		r.expect(protowire.Fixed32Type)
	case doubleSlot:
		r.expect(protowire.Fixed64Type)
	default:
		r.expect(protowire.BytesType)
	}
	v.bits = r.bits
	v.content = r.content
}

func (v *rawValue) isInteger() bool { return v.slot == intSlot || v.slot == longSlot }

// metric is one metric as it is on the wire. Its bytes point into the payload.
type metric struct {
	name, properties                  []byte
	raw                               rawValue
	alias                             optional
	timestamp                         uint64
	datatype                          datatype
	isHistorical, isTransient, isNull bool
}

func (m *metric) parse(encoded []byte) error {
	r := reader{rest: encoded}
	for r.next() {
		switch r.number {
		case metricName:
			m.name = r.bytes()
		case metricAlias:
			m.alias = some(r.varint())
		case metricTimestamp:
			m.timestamp = r.varint()
		case metricDatatype:
			m.datatype = newDatatype(r.varint())
		case metricHistorical:
			m.isHistorical = r.varint() != 0
		case metricTransient:
			m.isTransient = r.varint() != 0
		case metricIsNull:
			m.isNull = r.varint() != 0
		case metricProperties:
			m.properties = r.bytes()
		default:
			m.raw.read(&r, metricValues, templateSlot)
		}
	}
	return r.err
}

// isDefinition reports whether m defines a template, and so has no readings.
func (m *metric) isDefinition() bool {
	if m.raw.slot != templateSlot {
		return false
	}
	r := reader{rest: m.raw.content}
	return r.seek(templateIsDefinition) && r.varint() != 0
}

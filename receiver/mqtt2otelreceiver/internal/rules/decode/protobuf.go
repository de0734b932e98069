package decode

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/protoschema"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// wireFieldCost is charged each time that a field is passed in the payload, and schemaFieldCost for each field of a message's type.
	wireFieldCost   = 12
	schemaFieldCost = 4
)

func newProtobuf(cfg config.Decode, set Settings) (parser, error) {
	root, err := protoschema.Load(cfg.Schema, cfg.Message, cfg.ImportPaths, set.readFile)
	name := "the protobuf message " + cfg.Message
	return func(p *Payload) (value.Value, error) {
		content, err := p.Bytes()
		if err != nil {
			return value.Value{}, err
		}
		data, err := p.build(len(content), func(w *writer) { protoReader{w}.message(root, bytesOf(content)) })
		return data, malformed(name, err)
	}, err
}

// protoReader walks the wire format beside the schema. It builds no message, so its memory does not grow with the payload.
type protoReader struct{ w *writer }

// wireField is one occurrence of a field. It has bits or content, as its type says.
type wireField struct {
	number   protowire.Number
	wireType protowire.Type
	bits     uint64
	content  []byte
}

// span is the part of a message from the first occurrence of a field that counts to the end of the last.
type span struct {
	start, end int
	// bits are those of the last occurrence, so that a single number is read only once.
	bits uint64
}

func (r protoReader) message(m *protoschema.Message, wire []byte) {
	var few [16]span
	spans := slices.Grow(few[:0], len(m.Fields))[:len(m.Fields)]
	r.locate(m, wire, spans)
	if r.w.err != nil {
		return
	}
	of := func(i int) []byte { return wire[spans[i].start:spans[i].end] }
	if m.IsTimestamp {
		r.w.addTime(time.Unix(int64(spans[0].bits), int64(int32(spans[1].bits))))
		return
	}
	r.w.enter(value.Map)
	for i := range m.Fields {
		field := &m.Fields[i]
		isSent := spans[i].end > 0
		if !isSent && field.HasPresence {
			continue
		}
		r.w.key(field.Name)
		switch {
		case !isSent && r.w.isDryRun:
			// A dry run only looks for faults, and a field that was left out has none.
		case field.IsRepeated || field.Message != nil || field.WireType == protowire.BytesType:
			r.field(field, of(i))
		default:
			r.add(field, wireField{bits: spans[i].bits})
		}
	}
	r.w.leave()
}

// locate finds the span of each of the message's fields, and checks the message's own level.
func (r protoReader) locate(m *protoschema.Message, wire []byte, spans []span) {
	r.w.spend(schemaFieldCost * len(m.Fields))
	for rest := wire; len(rest) > 0 && r.w.err == nil; {
		start := len(wire) - len(rest)
		var found wireField
		found, rest = r.next(rest)
		i := m.Index(found.number)
		if i < 0 {
			continue
		}
		field := &m.Fields[i]
		if !field.Takes(found.wireType) {
			err := fmt.Errorf("field %d does not have the type of %s", found.number, field.Name)
			r.w.fail(value.Advise(err, "check decode.schema and decode.message"))
		}
		// Of a single scalar only the last occurrence counts.
		if spans[i].end == 0 || !field.IsRepeated && field.Message == nil {
			spans[i].start = start
		}
		spans[i].end = len(wire) - len(rest)
		spans[i].bits = found.bits
		// So does only the last member of a oneof.
		for _, other := range field.Oneof {
			if other != i {
				spans[other] = span{}
			}
		}
		if len(field.Oneof) > 0 {
			r.w.spend(len(field.Oneof))
		}
	}
}

// next takes one field off wire. After an error nothing is left.
func (r protoReader) next(wire []byte) (f wireField, rest []byte) {
	var size int
	f.number, f.wireType, size = protowire.ConsumeTag(wire)
	if size >= 0 {
		wire = wire[size:]
		size = f.consumeValue(wire)
	}
	if size < 0 {
		r.w.fail(wireError(size))
		return wireField{}, nil
	}
	r.w.spend(wireFieldCost)
	if f.wireType == protowire.StartGroupType {
		f.content, rest = r.group(f.number, wire)
		return f, rest
	}
	return f, wire[size:]
}

// group takes the content of a group off wire. A group has no length, so this passes over each of its fields.
func (r protoReader) group(number protowire.Number, wire []byte) (content, rest []byte) {
	r.w.depthLeft--
	if r.w.depthLeft < 0 {
		r.w.fail(value.ErrTooDeep)
	}
	rest = wire
	for r.w.err == nil {
		if found, wireType, size := protowire.ConsumeTag(rest); found == number && wireType == protowire.EndGroupType {
			r.w.depthLeft++
			return wire[:len(wire)-len(rest)], rest[size:]
		}
		_, rest = r.next(rest)
	}
	return nil, nil
}

// consumeValue returns the size of the value that starts wire, or an error code of package protowire.
func (f *wireField) consumeValue(wire []byte) (size int) {
	switch f.wireType {
	case protowire.VarintType:
		f.bits, size = protowire.ConsumeVarint(wire)
	case protowire.Fixed64Type:
		f.bits, size = protowire.ConsumeFixed64(wire)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(wire)
		f.bits = uint64(bits)
	case protowire.BytesType:
		f.content, size = protowire.ConsumeBytes(wire)
	case protowire.StartGroupType:
		// The content is left to group.
	default:
		size = protowire.ConsumeFieldValue(f.number, f.wireType, wire)
	}
	return size
}

func wireError(code int) error {
	if errors.Is(protowire.ParseError(code), io.ErrUnexpectedEOF) {
		return errFalseLength
	}
	return errors.New("the payload is not in protobuf's wire format")
}

// occurrences yields the occurrences of a field in its span.
func (r protoReader) occurrences(field *protoschema.Field, wire []byte) iter.Seq[wireField] {
	return func(yield func(wireField) bool) {
		for len(wire) > 0 && r.w.err == nil {
			var found wireField
			found, wire = r.next(wire)
			if found.number == field.Number && !yield(found) {
				return
			}
		}
	}
}

// field writes the value of a field, given its span.
func (r protoReader) field(field *protoschema.Field, wire []byte) {
	switch {
	case field.IsMap:
		r.w.enter(value.Map)
		for entry := range r.occurrences(field, wire) {
			r.entry(field.Message, entry.content)
		}
		r.w.leave()
	case field.IsRepeated:
		r.w.enter(value.List)
		for found := range r.occurrences(field, wire) {
			r.elements(field, found)
		}
		r.w.leave()
	case field.Message != nil:
		r.message(field.Message, r.merged(field, wire))
	default:
		r.add(field, r.single(wire))
	}
}

func (r protoReader) entry(m *protoschema.Message, wire []byte) {
	var spans [2]span
	r.locate(m, wire, spans[:])
	r.w.key(protoScalar(&m.Fields[0], r.single(wire[spans[0].start:spans[0].end])).String())
	r.field(&m.Fields[1], wire[spans[1].start:spans[1].end])
}

// elements writes what one occurrence of a repeated field holds: one element, or many that are packed.
func (r protoReader) elements(field *protoschema.Field, found wireField) {
	switch {
	case field.Message != nil:
		r.message(field.Message, found.content)
	case found.wireType == field.WireType:
		r.add(field, found)
	default:
		element := wireField{wireType: field.WireType}
		for packed := found.content; len(packed) > 0 && r.w.err == nil; {
			size := element.consumeValue(packed)
			if size < 0 {
				r.w.fail(wireError(size))
				return
			}
			r.add(field, element)
			packed = packed[size:]
		}
	}
}

// merged returns the content of a single message. If it occurs several times, protobuf reads the parts as one.
func (r protoReader) merged(field *protoschema.Field, wire []byte) (content []byte) {
	for found := range r.occurrences(field, wire) {
		if content == nil {
			// Without spare capacity, append cannot write into the payload.
			content = slices.Clip(found.content)
			continue
		}
		if len(content) == cap(content) {
			r.w.fail(r.w.budget.Allocate(len(wire)))
			content = slices.Grow(content, len(wire))
		}
		content = append(content, found.content...)
	}
	return content
}

// single reads a single scalar from its span. An empty span gives the zero of its type.
func (r protoReader) single(wire []byte) (found wireField) {
	if len(wire) > 0 {
		found, _ = r.next(wire)
	}
	return found
}

func (r protoReader) add(field *protoschema.Field, f wireField) {
	if field.Kind == protoreflect.FloatKind {
		r.w.addFloat32(math.Float32frombits(uint32(f.bits)))
	} else {
		r.w.add(protoScalar(field, f))
	}
}

func protoScalar(field *protoschema.Field, f wireField) value.Value {
	switch field.Kind {
	case protoreflect.DoubleKind:
		return value.NewDouble(math.Float64frombits(f.bits))
	case protoreflect.BoolKind:
		return value.NewBool(f.bits != 0)
	case protoreflect.StringKind:
		return value.NewValidText(textOf(f.content))
	case protoreflect.BytesKind:
		return value.NewBytes(textOf(f.content))
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return value.NewInt(int64(f.bits))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return value.NewUnsigned(f.bits)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return value.NewInt(int64(uint32(f.bits)))
	case protoreflect.Sint32Kind:
		return value.NewInt(protowire.DecodeZigZag(f.bits & math.MaxUint32))
	case protoreflect.Sint64Kind:
		return value.NewInt(protowire.DecodeZigZag(f.bits))
	case protoreflect.EnumKind:
		if known := field.Enum.ByNumber(protoreflect.EnumNumber(f.bits)); known != nil {
			return value.NewText(string(known.Name()))
		}
	}
	return value.NewInt(int64(int32(f.bits)))
}

package protoschema

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Message holds what a descriptor says of a message, in a form that is quick to ask.
type Message struct {
	// Fields is in the order of their numbers.
	Fields []Field
	// IsTimestamp is set for google.protobuf.Timestamp, whose fields are seconds and nanos.
	IsTimestamp bool
}

// Field is a field of a Message.
type Field struct {
	Name   string
	Number protowire.Number
	Kind   protoreflect.Kind
	// WireType is that of one value, when it is not packed.
	WireType protowire.Type
	// A map is a repeated Message whose two fields are the key and the value.
	IsRepeated, IsMap bool
	// HasPresence is set if a field that was left out is absent, and not zero.
	HasPresence bool
	// Oneof holds the positions in Fields of all members of the field's oneof.
	Oneof []int
	// Message and Enum are nil for other kinds.
	Message *Message
	Enum    protoreflect.EnumValueDescriptors
}

// Index returns the position in Fields of the field with a number, or -1.
func (m *Message) Index(number protowire.Number) int {
	// Most schemas number their fields from 1 without a gap.
	if i := int(number) - 1; 0 <= i && i < len(m.Fields) && m.Fields[i].Number == number {
		return i
	}
	i, found := slices.BinarySearchFunc(m.Fields, number, func(f Field, n protowire.Number) int { return cmp.Compare(f.Number, n) })
	if !found {
		return -1
	}
	return i
}

// Takes reports whether the field may be sent with a wire type. Repeated scalars may be packed or not, whatever the schema says.
func (f *Field) Takes(wireType protowire.Type) bool {
	return wireType == f.WireType || wireType == protowire.BytesType && f.IsRepeated && f.Message == nil
}

// messages holds the messages that have been made, since a message may contain itself.
type messages map[protoreflect.FullName]*Message

func (made messages) of(descriptor protoreflect.MessageDescriptor) *Message {
	if m := made[descriptor.FullName()]; m != nil {
		return m
	}
	fields := descriptor.Fields()
	m := &Message{IsTimestamp: descriptor.FullName() == "google.protobuf.Timestamp" && fields.Len() == 2}
	made[descriptor.FullName()] = m
	for i := range fields.Len() {
		m.Fields = append(m.Fields, made.field(fields.Get(i)))
	}
	slices.SortFunc(m.Fields, func(a, b Field) int { return cmp.Compare(a.Number, b.Number) })
	for i := range descriptor.Oneofs().Len() {
		members := descriptor.Oneofs().Get(i).Fields()
		positions := make([]int, members.Len())
		for j := range positions {
			positions[j] = m.Index(members.Get(j).Number())
			m.Fields[positions[j]].Oneof = positions
		}
	}
	return m
}

func (made messages) field(descriptor protoreflect.FieldDescriptor) Field {
	f := Field{
		Name:        string(descriptor.Name()),
		Number:      descriptor.Number(),
		Kind:        descriptor.Kind(),
		WireType:    wireTypeOf(descriptor.Kind()),
		IsRepeated:  descriptor.Cardinality() == protoreflect.Repeated,
		IsMap:       descriptor.IsMap(),
		HasPresence: descriptor.HasPresence(),
	}
	if message := descriptor.Message(); message != nil {
		f.Message = made.of(message)
	}
	if enum := descriptor.Enum(); enum != nil {
		f.Enum = enum.Values()
	}
	return f
}

func wireTypeOf(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	}
	return protowire.VarintType
}

package otlp

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// messageSize is the memory of a message in pdata, with the spare room of its list.
	messageSize = 256
	// fieldCost is the budget's units for one field.
	fieldCost = 8
	// deprecatedScopes is the field in which OTLP before 0.15 had a resource's scopes. pdata still reads it.
	deprecatedScopes = 1000
	scopes           = 2
)

// checker walks OTLP's wire format. pdata bounds neither depth nor memory, and lets text pass that a backend would refuse.
type checker struct {
	budget   *value.Budget
	maxDepth int
	// allocates is true if pdata will be built from the bytes afterwards, so that its memory must be charged.
	allocates bool
}

func (c checker) check(raw []byte, schema protoreflect.MessageDescriptor, depth int) error {
	if depth > c.maxDepth {
		return value.ErrTooDeep
	}
	if c.allocates {
		if err := c.budget.Allocate(messageSize); err != nil {
			return err
		}
	}
	for len(raw) > 0 {
		number, typ, n := protowire.ConsumeTag(raw)
		if n < 0 {
			return protowire.ParseError(n)
		}
		if typ == protowire.StartGroupType {
			return errors.New("OTLP has no protobuf groups")
		}
		size := protowire.ConsumeFieldValue(number, typ, raw[n:])
		if size < 0 {
			return protowire.ParseError(size)
		}
		if number == deprecatedScopes && depth == 1 {
			number = scopes
		}
		if err := c.budget.Spend(fieldCost); err != nil {
			return err
		}
		if field := schema.Fields().ByNumber(number); field != nil && typ == protowire.BytesType {
			content, _ := protowire.ConsumeBytes(raw[n:])
			if err := c.checkField(content, field, depth); err != nil {
				return err
			}
		}
		raw = raw[n+size:]
	}
	return nil
}

func (c checker) checkField(content []byte, field protoreflect.FieldDescriptor, depth int) error {
	switch {
	case field.Kind() == protoreflect.MessageKind:
		return c.check(content, field.Message(), depth+1)
	case field.Kind() == protoreflect.StringKind && !utf8.Valid(content):
		return fmt.Errorf("the text of the field %s is not UTF-8", field.Name())
	}
	return nil
}

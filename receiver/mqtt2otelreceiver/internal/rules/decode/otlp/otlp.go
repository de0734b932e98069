// Package otlp reads payloads that are telemetry already: OTLP itself, or what an encoding extension decodes.
package otlp

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pipeline"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The encodings that need no extension.
const (
	Proto = "otlp_proto"
	JSON  = "otlp_json"
)

// extensionCost is the budget's units for a byte that an extension reads. Its work cannot be charged as it runs.
const extensionCost = 16

// firstTag starts OTLP as protobuf, whose first field is the list of resources.
const firstTag = 0x0a

// errWrongType stands in for the errors of pdata, which name its Go types and functions.
var errWrongType = errors.New("a field does not have the type or the length that OTLP gives it")

// faultPlace finds the part of the payload that pdata's JSON reader quotes in an error.
var faultPlace = regexp.MustCompile(`(?s)bigger context \.\.\.\|(.*)\|\.\.\.$`)

// Decoder turns a payload into OTLP as protobuf, with attributes added to each resource.
// It returns the number of points, records or spans.
type Decoder func(payload *decode.Payload, resource attribute.Set) (encoded []byte, count int, err error)

// New returns the Decoder of an encoding. extension is the one that it names, unless it is Proto or JSON.
func New(signal pipeline.Signal, encoding string, extension component.Component, maxDepth int) (Decoder, error) {
	return codecs[signal].decoder(encoding, extension, maxDepth)
}

// codec is what it takes to handle the pdata of one signal.
type codec[T any] struct {
	signal              pipeline.Signal
	schema              protoreflect.MessageDescriptor
	fromProto, fromJSON func([]byte) (T, error)
	toProto             func(T) ([]byte, error)
	// fromExtension returns nil if the extension does not decode the signal.
	fromExtension func(component.Component) func([]byte) (T, error)
	count         func(T) int
	resources     func(T) iter.Seq[pcommon.Resource]
}

func (c *codec[T]) decoder(encoding string, extension component.Component, maxDepth int) (Decoder, error) {
	read := c.readJSON
	switch encoding {
	case JSON:
	case Proto:
		read = func(p *decode.Payload) (T, error) { return c.readProto(p, maxDepth) }
	default:
		unmarshal := c.fromExtension(extension)
		if unmarshal == nil {
			return nil, fmt.Errorf("the extension %s does not decode %s", encoding, c.signal)
		}
		read = func(p *decode.Payload) (T, error) { return readBytes(p, extensionCost, unmarshal) }
	}
	return func(p *decode.Payload, resource attribute.Set) ([]byte, int, error) {
		data, err := read(p)
		if err != nil {
			return nil, 0, fmt.Errorf("%w (as %s in %s)", explain(p, encoding, err), c.signal, encoding)
		}
		if err := c.addToResources(data, resource, p.Budget); err != nil {
			return nil, 0, err
		}
		encoded, err := c.toProto(data)
		if err == nil && encoding != Proto {
			err = checker{budget: p.Budget, maxDepth: maxDepth}.check(encoded, c.schema, 0)
		}
		return encoded, c.count(data), err
	}, nil
}

// explain replaces the error for a payload that is plainly in another encoding.
func explain(p *decode.Payload, encoding string, err error) error {
	raw, _ := p.Bytes()
	isJSON := strings.HasPrefix(strings.TrimSpace(raw), "{")
	compressed := decode.CompressionHint(raw)
	switch {
	case errors.Is(err, value.ErrBudget) || errors.Is(err, value.ErrTooDeep):
	case encoding == Proto && compressed != nil:
		return compressed
	case encoding == Proto && isJSON && raw[0] != firstTag:
		return errors.New("the payload looks like JSON; set encoding: " + JSON)
	case encoding == JSON && !isJSON && raw != "" && raw[0] == firstTag:
		return errors.New("the payload looks like protobuf; set encoding: " + Proto)
	}
	return err
}

func readBytes[T any](p *decode.Payload, cost int, unmarshal func([]byte) (T, error)) (data T, err error) {
	raw, err := p.Bytes()
	if err == nil {
		err = p.Budget.Spend(cost * len(raw))
	}
	if err != nil {
		return data, err
	}
	return unmarshal([]byte(raw))
}

func (c *codec[T]) readProto(p *decode.Payload, maxDepth int) (T, error) {
	return readBytes(p, 4, func(raw []byte) (data T, err error) {
		if err := (checker{budget: p.Budget, maxDepth: maxDepth, allocates: true}).check(raw, c.schema, 0); err != nil {
			return data, err
		}
		data, err = c.fromProto(raw)
		if err != nil {
			return data, errWrongType
		}
		return data, nil
	})
}

// readJSON leaves the first reading to the format json, which bounds the depth.
func (c *codec[T]) readJSON(p *decode.Payload) (data T, err error) {
	document, err := p.Get(nil)
	if err != nil {
		return data, err
	}
	// pdata passes over the keys that it does not know, and would find nothing in another signal's payload.
	top := c.schema.Fields().Get(0)
	has := func(key string) bool {
		return document.Get([]value.Step{{Key: key}}, value.Exact).Kind() != value.Absent
	}
	text := document.Raw()
	if document.Kind() != value.Map || !has(top.JSONName()) && !has(top.TextName()) && strings.Contains(text, ":") {
		return data, errors.New("the payload is no object with the key " + top.JSONName())
	}
	// A value in a list may be a message too, as null.
	if err := p.Budget.Allocate(len(text) + messageSize*(strings.Count(text, "{")+strings.Count(text, "null"))); err != nil {
		return data, err
	}
	data, err = c.fromJSON([]byte(text))
	if err == nil {
		return data, nil
	}
	if place := faultPlace.FindStringSubmatch(err.Error()); place != nil {
		return data, fmt.Errorf("%w, near %q", errWrongType, place[1])
	}
	return data, errWrongType
}

func (c *codec[T]) addToResources(data T, set attribute.Set, budget *value.Budget) error {
	size := set.Size()
	for resource := range c.resources(data) {
		attributes := resource.Attributes()
		if err := budget.Allocate(8*size + len(set)*(attributes.Len()+len(set))); err != nil {
			return err
		}
		// A payload may have a key twice, and a backend would take either.
		attributes.RemoveIf(func(key string, _ pcommon.Value) bool { return set.Get(key).Kind() != value.Absent })
		set.CopyTo(attributes)
	}
	return nil
}

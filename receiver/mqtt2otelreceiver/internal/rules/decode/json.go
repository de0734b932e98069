package decode

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/titanous/json5"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

func prepareJSON(d *Decoder, _ config.Decode, _ Settings) error {
	d.parse = func(payload string) (value.Value, error) { return d.parseJSON(payload, explainJSON) }
	return nil
}

func prepareJSON5(d *Decoder, _ config.Decode, _ Settings) error {
	d.parse = func(payload string) (value.Value, error) { return d.parseJSON(payload, parseJSON5) }
	return nil
}

// parseJSON reads strict JSON in place, and hands any other text to otherwise.
func (d *Decoder) parseJSON(payload string, otherwise func(string) (value.Value, error)) (value.Value, error) {
	text := d.trimmed(payload)
	if err := CheckJSONDepth(text, d.maxDepth); err != nil {
		return value.Value{}, err
	}
	if gjson.Valid(text) {
		return value.FromJSON(text), nil
	}
	return otherwise(text)
}

// explainJSON asks encoding/json, since gjson does not say what is wrong.
func explainJSON(text string) (value.Value, error) {
	switch {
	case strings.HasPrefix(text, "<"):
		return value.Value{}, errors.New("not JSON; it looks like XML, for which set decode.format: xml")
	case !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "["):
		return value.Value{}, errors.New("not JSON; for a plain value set decode.format: text")
	case json5.Unmarshal([]byte(text+"\n"), new(json5Node)) == nil:
		return value.Value{}, errors.New("not strict JSON; decode.format: json5 reads it")
	}
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return value.Value{}, fmt.Errorf("not JSON at byte %d: %w", syntax.Offset, err)
	}
	return value.Value{}, errors.New("not JSON")
}

// json5Node is a value that is still JSON5 text.
type json5Node []byte

// UnmarshalJSON keeps the parser's own slice, whose capacity tells where in the document it starts.
func (n *json5Node) UnmarshalJSON(text []byte) error {
	*n = text
	return nil
}

func parseJSON5(text string) (value.Value, error) {
	var root json5Node
	var b value.Builder
	// The line break ends a comment on the last line.
	err := json5.Unmarshal([]byte(text+"\n"), &root)
	if err == nil {
		err = root.writeTo(&b)
	}
	if err != nil {
		return value.Value{}, fmt.Errorf("not JSON5: %w", err)
	}
	return b.Value(), nil
}

func (n json5Node) writeTo(b *value.Builder) error {
	var errs []error
	switch {
	case len(n) == 0:
		b.Add(value.NewNull())
	case n[0] == '{':
		var members map[string]json5Node
		errs = append(errs, json5.Unmarshal(n, &members))
		b.Begin(value.Map)
		inDocumentOrder := func(x, y string) int { return cmp.Compare(cap(members[y]), cap(members[x])) }
		for _, key := range slices.SortedFunc(maps.Keys(members), inDocumentOrder) {
			b.Key(key)
			errs = append(errs, members[key].writeTo(b))
		}
		b.End()
	case n[0] == '[':
		var members []json5Node
		errs = append(errs, json5.Unmarshal(n, &members))
		b.Begin(value.List)
		for _, member := range members {
			errs = append(errs, member.writeTo(b))
		}
		b.End()
	case gjson.ValidBytes(n):
		// This way a big integer keeps its digits.
		b.Add(value.FromJSON(string(n)))
	default:
		var scalar any
		errs = append(errs, json5.Unmarshal(n, &scalar))
		v, err := value.FromAny(scalar)
		errs = append(errs, err)
		b.Add(v)
	}
	return cmp.Or(errs...)
}

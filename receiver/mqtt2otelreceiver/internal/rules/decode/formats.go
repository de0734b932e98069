package decode

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// formats has a row for each value of decode.format, except for those that Settings adds.
var formats = map[string]format{
	"json":          {newParser: fixed(parseJSON)},
	"json5":         {newParser: fixed(parseJSON5)},
	"json_lines":    {newParser: fixed(parseJSONLines)},
	"text":          {newParser: fixed(parseText), untyped: true},
	"xml":           {newParser: fixed(parseXML), untyped: true, dialect: value.Markup},
	"csv":           {newParser: newCSV, untyped: true, keys: []string{"delimiter", "columns", "skip_lines"}},
	"regex":         {newParser: withPattern(compileRegex), untyped: true, keys: []string{"pattern"}},
	"grok":          {newParser: withPattern(compileGrok), untyped: true, keys: []string{"pattern"}},
	"dissect":       {newParser: withPattern(compileDissect), untyped: true, keys: []string{"pattern"}},
	"line_protocol": {newParser: fixed(parseLineProtocol)},
	"senml":         {newParser: fixed(resolvePack(parseJSON, nil))},
	"senml_cbor":    {newParser: fixed(resolvePack(parseCBOR, cborLabels)), binary: true},
	"cbor":          {newParser: fixed(parseCBOR), binary: true},
	"msgpack":       {newParser: fixed(parseMessagePack), binary: true},
	"protobuf":      {newParser: newProtobuf, binary: true, keys: []string{"schema", "message", "import_paths"}},
}

type format struct {
	// A format has one of these two. Their errors start with the key at fault.
	newParser   func(config.Decode, Settings) (parser, error)
	newSplitter func(config.Decode, Settings) (splitter, error)
	// keys lists the format's own decode keys. A key that no format lists is common to all.
	keys []string
	// binary formats have no charset and no padding.
	binary bool
	// untyped formats write numbers as text.
	untyped         bool
	neverCompressed bool
	dialect         value.Dialect
}

// parser makes the document of a payload, and charges its work to the payload's budget.
type parser func(*Payload) (value.Value, error)

// splitter is the parser of a format whose payloads hold any number of documents, each for a run of the rule.
type splitter func(*Payload) ([]part, error)

type part struct {
	// text stands in for the payload.
	text string
	data value.Value
}

// fixed is for a format that has no keys of its own.
func fixed(parse parser) func(config.Decode, Settings) (parser, error) {
	return func(config.Decode, Settings) (parser, error) { return parse, nil }
}

func (f format) takes(key string, all map[string]format) bool {
	switch key {
	case "charset":
		return !f.binary
	case "compression":
		return !f.neverCompressed
	}
	for _, other := range all {
		if slices.Contains(other.keys, key) {
			return slices.Contains(f.keys, key)
		}
	}
	return true
}

package hivemq

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var entryElements = map[string]Extension{
	"mqtt-to-pubsub-mapping": PubSub,
	"mqtt-to-kinesis-route":  Kinesis,
	"mqtt-to-kafka-mapping":  Kafka,
	"bridge":                 Bridge,
}

// located is an element's trimmed text and its line.
type located struct {
	text string
	line int
}

// entryElement lists all that is read from a config. The files also hold
// passwords and keys, which stay out of reports by never being read.
type entryElement struct {
	extension Extension
	// depth counts the elements around the entry's children.
	depth       int
	id, enabled located
	filters     []located
	target      string
}

// take keeps the text of the element at a path below the entry, if a report needs it.
func (e *entryElement) take(path []string, value located) {
	is := func(names ...string) bool { return slices.Equal(path, names) }
	isID, isFilter := is("id"), is("mqtt-topic-filters", "mqtt-topic-filter")
	if e.extension == Bridge {
		isID, isFilter = is("name"), is("topics", "topic", "filter")
	}
	switch {
	case value.text == "":
	case isID:
		e.id = value
	case isFilter:
		e.filters = append(e.filters, value)
	case is("enabled"):
		e.enabled = value
	case is("pubsub-connection"), is("region"), is("cluster-id"):
		e.target = path[0] + " " + value.text
	}
}

// configReader follows the elements of one file. Unlike xml.Unmarshal, it limits their depth everywhere.
type configReader struct {
	// path has the names of the open elements, and texts what each holds so far.
	path    []string
	texts   []openText
	current *entryElement
	entries []*entryElement
}

type openText struct {
	text []byte
	line int
}

// parseConfig returns the entries of one file, or none if any of it is malformed.
func parseConfig(content []byte) ([]*entryElement, error) {
	decoder := newXMLDecoder(content)
	var r configReader
	for hasRoot := false; ; {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		switch token := token.(type) {
		case xml.StartElement:
			hasRoot = true
			r.open(token.Name.Local, line)
		case xml.CharData:
			if r.current != nil {
				innermost := &r.texts[len(r.texts)-1]
				innermost.text = append(innermost.text, token...)
			}
		case xml.EndElement:
			r.close()
		}
		switch {
		case errors.Is(err, io.EOF) && hasRoot:
			return r.entries, nil
		case len(r.path) > maxDepth:
			return nil, fmt.Errorf("elements nested more than %d deep", maxDepth)
		case err != nil:
			// The library's error quotes the text at fault, which may be a password.
			return nil, fmt.Errorf("malformed XML at line %d", line)
		}
	}
}

func (r *configReader) open(name string, line int) {
	extension, isEntry := entryElements[name]
	if isEntry && r.current == nil && len(r.path) > 0 && r.path[len(r.path)-1] == name+"s" {
		r.current = &entryElement{extension: extension, depth: len(r.path) + 1}
	}
	r.path, r.texts = append(r.path, name), append(r.texts, openText{line: line})
}

func (r *configReader) close() {
	last := len(r.path) - 1
	switch entry, closed := r.current, r.texts[last]; {
	case entry == nil:
	case len(r.path) > entry.depth:
		entry.take(r.path[entry.depth:], located{string(bytes.TrimSpace(closed.text)), closed.line})
	default:
		if r.current = nil; entry.id.text != "" {
			r.entries = append(r.entries, entry)
		}
	}
	r.path, r.texts = r.path[:last], r.texts[:last]
}

func newXMLDecoder(content []byte) *xml.Decoder {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)))
	declared := false
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		// Each further declaration would stack one more reader. UTF-16 is decoded already, by its BOM.
		if declared || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil
		}
		declared = true
		return charset.NewReaderLabel(label, input)
	}
	return decoder
}

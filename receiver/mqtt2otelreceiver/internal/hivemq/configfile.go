package hivemq

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// entryName matches the elements that take messages from the broker, such as mqtt-to-kafka-transformer.
var entryName = regexp.MustCompile(`^mqtt-to-([a-z0-9-]{1,40})-(mapping|route|transformer)$`)

// newEntryElement returns nil unless an element of this name and parent is an entry.
func newEntryElement(parent, name string) *entryElement {
	if parent != name+"s" {
		return nil
	}
	if name == "bridge" {
		return &entryElement{extension: Bridge, entryType: name}
	}
	if parts := entryName.FindStringSubmatch(name); parts != nil {
		return &entryElement{extension: Extension(parts[1]), entryType: parts[2]}
	}
	return nil
}

// located is an element's trimmed text and its line.
type located struct {
	text string
	line int
}

// entryElement lists all that is read from a config. The files also hold
// passwords and keys, which stay out of reports by never being read.
type entryElement struct {
	extension   Extension
	entryType   string
	id, enabled located
	filters     []located
	target      string
}

// take keeps the text of the element at a path below the entry, if a report needs it.
func (e *entryElement) take(path []string, value located) {
	is := func(names ...string) bool { return slices.Equal(path, names) }
	isID := is("id")
	isFilter := is("mqtt-topic-filters", "mqtt-topic-filter")
	if e.extension == Bridge {
		isID = is("name")
		isFilter = is("topics", "topic", "filter")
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
	path  []string
	texts []openText
	// current is the open entry, and entryDepth counts the elements around its children.
	current    *entryElement
	entryDepth int
	entries    []*entryElement
}

type openText struct {
	text []byte
	line int
}

// parseConfig returns the entries of one file, or none if any of it is malformed.
func parseConfig(content []byte) ([]*entryElement, error) {
	decoder := newXMLDecoder(content)
	var r configReader
	hasRoot := false
	for {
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
	if r.current == nil && len(r.path) > 0 {
		r.current = newEntryElement(r.path[len(r.path)-1], name)
		r.entryDepth = len(r.path) + 1
	}
	r.path = append(r.path, name)
	r.texts = append(r.texts, openText{line: line})
}

func (r *configReader) close() {
	last := len(r.path) - 1
	closed := r.texts[last]
	switch {
	case r.current == nil:
	case len(r.path) > r.entryDepth:
		r.current.take(r.path[r.entryDepth:], located{string(bytes.TrimSpace(closed.text)), closed.line})
	default:
		if r.current.id.text != "" {
			r.entries = append(r.entries, r.current)
		}
		r.current = nil
	}
	r.path = r.path[:last]
	r.texts = r.texts[:last]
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

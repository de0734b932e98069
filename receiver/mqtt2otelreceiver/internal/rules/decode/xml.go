package decode

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
	"golang.org/x/net/html/charset"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

func prepareXML(d *Decoder, _ config.Decode, _ Settings) error {
	d.parse = func(payload string) (value.Value, error) {
		document, err := d.XML(payload)
		if err != nil {
			return value.Value{}, err
		}
		var b value.Builder
		writeElement(&b, document)
		return b.Value(), nil
	}
	return nil
}

// XML parses a payload into nodes that have local names only. The tokenizer
// knows the five predefined entities, and never reads a DTD or a file.
func (d *Decoder) XML(payload string) (*xmlquery.Node, error) {
	tokens := xml.NewDecoder(strings.NewReader(d.trimmed(payload)))
	tokens.CharsetReader = alreadyUTF8
	if d.charset == nil && strings.HasPrefix(payload, "<?xml") && !utf8.ValidString(payload) {
		tokens = xml.NewDecoder(strings.NewReader(strings.TrimRight(payload, padding)))
		tokens.CharsetReader = charset.NewReaderLabel
	}
	document := &xmlquery.Node{Type: xmlquery.DocumentNode}
	for parent, depth := document, 0; ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) && document.FirstChild != nil {
			return document, nil
		} else if err != nil {
			return nil, fmt.Errorf("not XML: %w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth > d.maxDepth {
				return nil, ErrTooDeep
			}
			if parent == document && document.FirstChild != nil {
				return nil, errors.New("not XML: more than one root element")
			}
			element := newElement(token)
			xmlquery.AddChild(parent, element)
			parent = element
		case xml.EndElement:
			parent, depth = parent.Parent, depth-1
		case xml.CharData:
			if parent != document {
				xmlquery.AddChild(parent, &xmlquery.Node{Type: xmlquery.TextNode, Data: string(token)})
			} else if strings.TrimSpace(string(token)) != "" {
				return nil, errors.New("not XML: text outside the root element")
			}
		}
	}
}

func alreadyUTF8(_ string, input io.Reader) (io.Reader, error) { return input, nil }

func newElement(start xml.StartElement) *xmlquery.Node {
	element := &xmlquery.Node{Type: xmlquery.ElementNode, Data: start.Name.Local}
	for _, attr := range start.Attr {
		if attr.Name.Space != "xmlns" && attr.Name.Local != "xmlns" {
			element.Attr = append(element.Attr, xmlquery.Attr{Name: xml.Name{Local: attr.Name.Local}, Value: attr.Value})
		}
	}
	return element
}

func writeElement(b *value.Builder, element *xmlquery.Node) {
	var content strings.Builder
	var names []string
	children := map[string][]*xmlquery.Node{}
	for child := element.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == xmlquery.TextNode {
			content.WriteString(child.Data)
			continue
		}
		if children[child.Data] == nil {
			names = append(names, child.Data)
		}
		children[child.Data] = append(children[child.Data], child)
	}
	text := value.NewText(strings.TrimSpace(content.String()))
	if len(names) == 0 && len(element.Attr) == 0 {
		b.Add(text)
		return
	}
	b.Begin(value.Map)
	for _, attr := range element.Attr {
		b.Put("@"+attr.Name.Local, value.NewText(strings.TrimSpace(attr.Value)))
	}
	// An empty leaf keeps its key, so that it is no reading and not a typo.
	if len(names) == 0 || text.String() != "" {
		b.Put(value.TextKey, text)
	}
	for _, name := range names {
		b.Key(name)
		if repeats := children[name]; len(repeats) == 1 {
			writeElement(b, repeats[0])
		} else {
			b.Begin(value.List)
			for _, child := range repeats {
				writeElement(b, child)
			}
			b.End()
		}
	}
	b.End()
}

package decode

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
	"golang.org/x/net/html/charset"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// xmlCost is charged for each byte that is read as XML.
	xmlCost = 12
	// nodeCost is charged for each element, attribute and run of text, none of which takes more bytes than this.
	nodeCost = 160
)

func parseXML(p *Payload) (value.Value, error) {
	document, err := p.XML()
	if err != nil {
		return value.Value{}, err
	}
	w := p.newWriter()
	writeElement(w, document)
	return w.finish()
}

// readXML parses a payload into nodes that have local names only. The tokenizer
// knows the five predefined entities, and never reads a DTD or a file.
func readXML(p *Payload) (*xmlquery.Node, error) {
	text, err := p.trimmedText()
	if err == nil {
		err = p.Budget.Spend(xmlCost * len(text))
	}
	if err != nil {
		return nil, err
	}
	tokens := xml.NewDecoder(strings.NewReader(text))
	tokens.CharsetReader = alreadyUTF8
	if content, _ := p.Bytes(); p.Decoder.charset == nil && strings.HasPrefix(content, "<?xml") && !utf8.ValidString(content) {
		tokens = xml.NewDecoder(strings.NewReader(strings.TrimRight(content, padding)))
		tokens.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
			// Each further declaration would convert all the rest once more.
			tokens.CharsetReader = alreadyUTF8
			return charset.NewReaderLabel(label, input)
		}
	}
	document, err := readNodes(tokens, p.Decoder.maxDepth, p.Budget)
	return document, malformed("XML", err)
}

func readNodes(tokens *xml.Decoder, maxDepth int, budget *value.Budget) (*xmlquery.Node, error) {
	document := &xmlquery.Node{Type: xmlquery.DocumentNode}
	for parent, depth := document, 0; ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) && document.FirstChild != nil {
			return document, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; depth > maxDepth {
				return nil, ErrTooDeep
			}
			if parent == document && document.FirstChild != nil {
				return nil, errors.New("more than one root element")
			}
			err = budget.Spend(nodeCost * (1 + len(token.Attr)))
			element := newElement(token)
			xmlquery.AddChild(parent, element)
			parent = element
		case xml.EndElement:
			parent, depth = parent.Parent, depth-1
		case xml.CharData:
			if parent != document {
				err = budget.Spend(nodeCost)
				xmlquery.AddChild(parent, &xmlquery.Node{Type: xmlquery.TextNode, Data: string(token)})
			} else if strings.TrimSpace(string(token)) != "" {
				err = errors.New("text outside the root element")
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func alreadyUTF8(_ string, input io.Reader) (io.Reader, error) { return input, nil }

func newElement(start xml.StartElement) *xmlquery.Node {
	element := &xmlquery.Node{Type: xmlquery.ElementNode, Data: start.Name.Local, Attr: make([]xmlquery.Attr, 0, len(start.Attr))}
	for _, attr := range start.Attr {
		if attr.Name.Space != "xmlns" && attr.Name.Local != "xmlns" {
			element.Attr = append(element.Attr, xmlquery.Attr{Name: xml.Name{Local: attr.Name.Local}, Value: attr.Value})
		}
	}
	return element
}

func writeElement(w *writer, element *xmlquery.Node) {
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
		w.add(text)
		return
	}
	w.begin(value.Map)
	for _, attr := range element.Attr {
		w.put("@"+attr.Name.Local, value.NewText(strings.TrimSpace(attr.Value)))
	}
	// An empty leaf keeps its key, so that it is no reading and not a typo.
	if len(names) == 0 || text.String() != "" {
		w.put(value.TextKey, text)
	}
	for _, name := range names {
		w.key(name)
		if repeats := children[name]; len(repeats) == 1 {
			writeElement(w, repeats[0])
		} else {
			w.begin(value.List)
			for _, child := range repeats {
				writeElement(w, child)
			}
			w.end()
		}
	}
	w.end()
}

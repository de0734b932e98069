package decode

import (
	"encoding/xml"
	"errors"
	"io"
	"regexp"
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

// laterVersion matches a declaration up to the end of a version such as 1.1, which package xml refuses.
var laterVersion = regexp.MustCompile(`^(<\?xml\s+version\s*=\s*["']1\.)\d+`)

// newTokenizer knows the entities of XML and of HTML, and never reads a DTD or a file.
// It reads any version 1.x as 1.0, as section 2.8 of XML 1.0 asks.
func newTokenizer(text string) *xml.Decoder {
	if declaration := laterVersion.FindStringSubmatch(value.Cut(text, 64)); declaration != nil && declaration[0] != declaration[1]+"0" {
		text = declaration[1] + "0" + text[len(declaration[0]):]
	}
	tokens := xml.NewDecoder(strings.NewReader(text))
	tokens.Entity = xml.HTMLEntity
	tokens.CharsetReader = alreadyUTF8
	return tokens
}

// readXML parses a payload into nodes that have local names only.
func readXML(p *Payload) (*xmlquery.Node, error) {
	text, err := p.trimmedText()
	if err == nil {
		err = p.Budget.Spend(xmlCost * len(text))
	}
	if err != nil {
		return nil, err
	}
	tokens := newTokenizer(text)
	content, _ := p.Bytes() // The text was made from these bytes, so there is no error.
	if p.Decoder.charset == nil && strings.HasPrefix(content, "<?xml") && !utf8.ValidString(content) {
		tokens = newTokenizer(strings.TrimRight(content, padding))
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
	parent := document
	depth := 0
	for {
		token, err := tokens.Token()
		switch {
		case errors.Is(err, io.EOF) && document.FirstChild == nil:
			return nil, errors.New("there is no root element")
		case errors.Is(err, io.EOF):
			return document, nil
		case err != nil:
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if depth > maxDepth {
				return nil, value.ErrTooDeep
			}
			if parent == document && document.FirstChild != nil {
				return nil, errors.New("more than one root element")
			}
			err = budget.Spend(nodeCost * (1 + len(token.Attr)))
			element := newElement(token)
			xmlquery.AddChild(parent, element)
			parent = element
		case xml.EndElement:
			parent = parent.Parent
			depth--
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

package xmltree

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/antchfx/xmlquery"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Editor does the work of OTTL's converters that take XML and an XPath. Its methods return XML text.
// OTTL's own cannot be stopped once they run, and its GetXML never ends if a node matches twice, as with //b/.. on two b.
type Editor struct {
	Query    *Query
	MaxDepth int
	Budget   *value.Budget

	// memory is what the trees in use were charged.
	memory int
}

// Get returns the elements and texts that match, and the values of the attributes that do.
func (e Editor) Get(text string) (string, error) {
	return e.edit(text, func(_ *xmlquery.Node, matches []match) (nodes []*xmlquery.Node, err error) {
		for _, m := range matches {
			switch {
			case m.isAttribute():
				nodes = append(nodes, textNode(m.attribute.Value))
			case m.node.Type == xmlquery.CharDataNode:
				nodes = append(nodes, textNode(m.node.Data))
			case m.node.Type == xmlquery.ElementNode || m.node.Type == xmlquery.TextNode:
				nodes = append(nodes, m.node)
			}
		}
		return nodes, nil
	})
}

// Remove removes what matches.
func (e Editor) Remove(text string) (string, error) {
	return e.editEach(text, func(m match) error {
		switch m.node.Type {
		case xmlquery.ElementNode, xmlquery.TextNode, xmlquery.CommentNode, xmlquery.CharDataNode:
			if m.isAttribute() {
				return e.removeAttribute(m)
			}
			xmlquery.RemoveFromTree(m.node)
		}
		return nil
	})
}

// Insert adds a fragment to the end of each element that matches.
func (e Editor) Insert(text, fragment string) (string, error) {
	inserted, err := e.parse(fragment)
	if err != nil {
		return "", err
	}
	memory := e.memory
	return e.editEach(text, func(m match) error {
		if m.isAttribute() || m.node.Type != xmlquery.ElementNode && m.node.Type != xmlquery.DocumentNode {
			return fmt.Errorf("the XPath of InsertXML matches something other than an element, at %.80q", m.node.Data)
		}
		if err := e.Budget.Allocate(memory); err != nil {
			return err
		}
		copyChildren(inserted, m.node)
		return nil
	})
}

// AttributesToElements turns each attribute that matches into a child element.
func (e Editor) AttributesToElements(text string) (string, error) {
	return e.editEach(text, func(m match) error {
		if !m.isAttribute() {
			return nil
		}
		element := &xmlquery.Node{Type: xmlquery.ElementNode, Data: m.attribute.Name.Local}
		xmlquery.AddChild(element, textNode(m.attribute.Value))
		xmlquery.AddChild(m.node, element)
		return e.removeAttribute(m)
	})
}

// TextToElements wraps each text that has a sibling in an element, anywhere within what matches.
func (e Editor) TextToElements(text, name string) (string, error) {
	return e.editEach(text, func(m match) error {
		if m.isAttribute() {
			return nil
		}
		return e.wrapTexts(m.node, name)
	})
}

func (e *Editor) wrapTexts(parent *xmlquery.Node, name string) error {
	var texts []*xmlquery.Node
	count := 0
	for child := parent.FirstChild; child != nil; child = child.NextSibling {
		if err := e.Budget.Spend(unitsPerToken / 4); err != nil {
			return err
		}
		switch child.Type {
		case xmlquery.TextNode:
			count++
			texts = append(texts, child)
		case xmlquery.ElementNode:
			if err := e.wrapTexts(child, name); err != nil {
				return err
			}
			count++
		}
	}
	if count == 1 {
		return nil
	}
	for _, node := range texts {
		xmlquery.AddChild(node, textNode(node.Data))
		node.Type = xmlquery.ElementNode
		node.Data = name
	}
	return e.Budget.Allocate(len(texts) * nodeMemory)
}

func (e *Editor) removeAttribute(m match) error {
	name := m.attribute.Name.Local
	if prefix := m.attribute.Name.Space; prefix != "" {
		name = prefix + ":" + name
	}
	m.node.RemoveAttr(name)
	return e.Budget.Spend(len(m.node.Attr) * (2 + len(name)/64))
}

func (e *Editor) editEach(text string, change func(match) error) (string, error) {
	return e.edit(text, func(document *xmlquery.Node, matches []match) ([]*xmlquery.Node, error) {
		for _, m := range matches {
			if err := change(m); err != nil {
				return nil, err
			}
		}
		return document.ChildNodes(), nil
	})
}

// edit writes the nodes that change returns.
func (e *Editor) edit(text string, change func(*xmlquery.Node, []match) ([]*xmlquery.Node, error)) (string, error) {
	defer func() { e.Budget.Free(e.memory) }()
	document, err := e.parse(text)
	if err != nil {
		return "", err
	}
	matches, err := e.Query.matches(document, e.Budget)
	if err != nil {
		return "", err
	}
	nodes, err := change(document, matches)
	if err != nil {
		return "", err
	}
	result := chargedText{budget: e.Budget}
	// The library would otherwise make a buffer for each node.
	buffer := bufio.NewWriter(&result)
	for _, node := range nodes {
		if err := node.Write(buffer, true); err != nil {
			return "", err
		}
	}
	return result.text.String(), buffer.Flush()
}

func (e *Editor) parse(text string) (*xmlquery.Node, error) {
	if text == "" {
		return &xmlquery.Node{Type: xmlquery.DocumentNode}, nil
	}
	measure, err := Charge(text, e.MaxDepth, e.Budget)
	if err == nil {
		e.memory += measure.Memory
		err = e.Budget.Allocate(measure.Memory)
	}
	if err != nil {
		return nil, err
	}
	document, err := xmlquery.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("not XML: %w", err)
	}
	// The library adds a declaration to a document that has none.
	if first := document.FirstChild; first != nil && !strings.HasPrefix(text, "<?xml") {
		xmlquery.RemoveFromTree(first)
	}
	return document, nil
}

func copyChildren(from, to *xmlquery.Node) {
	for child := from.FirstChild; child != nil; child = child.NextSibling {
		duplicate := *child
		duplicate.FirstChild = nil
		duplicate.LastChild = nil
		copyChildren(child, &duplicate)
		xmlquery.AddChild(to, &duplicate)
	}
}

func textNode(text string) *xmlquery.Node { return &xmlquery.Node{Type: xmlquery.TextNode, Data: text} }

// chargedText is a text that pays for what is written to it.
type chargedText struct {
	text   strings.Builder
	budget *value.Budget
}

func (t *chargedText) Write(part []byte) (int, error) {
	if err := t.budget.Spend(unitsPerByte * len(part)); err != nil {
		return 0, err
	}
	return t.text.Write(part)
}

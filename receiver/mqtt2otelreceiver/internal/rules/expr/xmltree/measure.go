package xmltree

import (
	"bytes"
	"encoding/xml"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// What a document costs to measure, and then to parse.
const (
	unitsPerDocument = 3000
	unitsPerByte     = 8
	unitsPerToken    = 120
	// nodeMemory is an element, a text or an attribute in a tree.
	nodeMemory = 240
)

// Measure is what a document will cost its parsers beyond a pass over its text.
type Measure struct {
	// Memory is the bytes of its tree.
	Memory int
	// AttributePairs, NamePairs and TextPairs are the budget's units for a parser that compares
	// an element's attributes with each other, or its children's names, or appends its texts one by one.
	AttributePairs, NamePairs, TextPairs int
	// NestedElements counts each element once for each element around it.
	NestedElements int
}

// level is an element that is open.
type level struct {
	names     map[string]bool
	nameBytes int
	textBytes int
	// run counts the nodes since the last child element, each of which xmlquery walks past to add the next.
	run int
}

// Charge pays for parsing text, and measures it. It fails if the document is nested past maxDepth,
// since the parsers recurse. It takes any text, and stops at an error, which the real parser will report.
func Charge(text string, maxDepth int, budget *value.Budget) (Measure, error) {
	var m Measure
	if err := budget.Spend(unitsPerDocument + unitsPerByte*len(text)); err != nil {
		return m, err
	}
	tokens := xml.NewDecoder(strings.NewReader(text))
	tokens.Strict = false
	tokens.CharsetReader = charset.NewReaderLabel
	open := []level{{}}
	for len(open)-1 <= maxDepth {
		token, _ := tokens.RawToken()
		if token == nil {
			return m, nil
		}
		parent := &open[len(open)-1]
		parent.run++
		nodes := 1
		units := parent.run
		switch token := token.(type) {
		case xml.StartElement:
			m.addElement(token, parent)
			m.NestedElements += len(open)
			nodes += len(token.Attr)
			open = append(open, level{})
		case xml.EndElement:
			nodes = 0
			open = open[:max(len(open)-1, 1)]
		case xml.CharData:
			if length := len(bytes.TrimSpace(token)); length > 0 {
				parent.textBytes += length
				m.TextPairs += parent.textBytes / 8
			}
		case xml.ProcInst:
			// xmlquery reads its words as attributes, and compares each with all before.
			words := bytes.Count(token.Inst, []byte(" ")) + 1
			units += unitsPerDocument + words*(words+len(token.Inst)/32)
		}
		m.Memory += nodes * nodeMemory
		if err := budget.Spend(units + nodes*unitsPerToken); err != nil {
			return m, err
		}
	}
	return m, value.ErrTooDeep
}

func (m *Measure) addElement(element xml.StartElement, parent *level) {
	nameBytes := 0
	for _, attribute := range element.Attr {
		nameBytes += len(attribute.Name.Local)
	}
	m.AttributePairs += len(element.Attr) * (len(element.Attr) + nameBytes/64) / 2
	if parent.names == nil {
		parent.names = map[string]bool{}
	}
	if !parent.names[element.Name.Local] {
		parent.names[element.Name.Local] = true
		parent.nameBytes += len(element.Name.Local)
	}
	m.NamePairs += len(parent.names) + parent.nameBytes/64
	parent.run = 0
}

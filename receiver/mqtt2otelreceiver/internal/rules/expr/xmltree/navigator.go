package xmltree

import (
	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// productCost is charged for each pair of bytes where a query multiplies. One byte of a pattern may stand for a hundred instructions.
const productCost = 400

// meter charges one run of a query.
type meter struct {
	prices
	budget      *value.Budget
	longestText int
}

func (m *meter) spend(units int) {
	if err := m.budget.Spend(units); err != nil {
		panic(err)
	}
}

func (m *meter) spendOnText(length int) {
	m.spend(m.step + length*m.perByte)
	if m.multiplies {
		m.longestText = max(m.longestText, length)
		m.spend((length + 1) * (m.longestText + 128) * productCost)
	}
}

// spendOnPassing pays for the white space that a move skips, from a node on.
func (m *meter) spendOnPassing(node *xmlquery.Node, next func(*xmlquery.Node) *xmlquery.Node) {
	m.spend(m.step)
	for node = next(node); node != nil && node.Type == xmlquery.TextNode; node = next(node) {
		m.spend(1 + len(node.Data)/2)
	}
}

// navigator charges for each move and each read.
type navigator struct {
	xmlquery.NodeNavigator
	*meter
}

func (n *navigator) Copy() xpath.NodeNavigator {
	const allocation = 10
	n.spend(n.step + allocation)
	return new(*n)
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	n.spend(1)
	return n.NodeNavigator.MoveTo(&other.(*navigator).NodeNavigator)
}

func (n *navigator) LocalName() string {
	name := n.NodeNavigator.LocalName()
	if n.readsNames && (n.multiplies || len(name) > 64) {
		n.spendOnText(len(name))
	}
	n.spend(1 + len(name)/4)
	return name
}

func (n *navigator) Prefix() string {
	prefix := n.NodeNavigator.Prefix()
	n.spend(len(prefix) * n.perByte)
	return prefix
}

func (n *navigator) NamespaceURL() string {
	url := n.NodeNavigator.NamespaceURL()
	n.spendOnText(len(url))
	return url
}

func (n *navigator) Value() string {
	if n.NodeType() == xpath.ElementNode {
		n.spend(4 * countNodes(n.Current()))
	}
	text := n.NodeNavigator.Value()
	n.spendOnText(len(text))
	return text
}

func countNodes(node *xmlquery.Node) int {
	count := 1
	for child := node.FirstChild; child != nil; child = child.NextSibling {
		count += countNodes(child)
	}
	return count
}

func (n *navigator) MoveToParent() bool {
	n.spend(n.step)
	return n.NodeNavigator.MoveToParent()
}

func (n *navigator) MoveToChild() bool {
	n.spend(n.step)
	return n.NodeNavigator.MoveToChild()
}

func (n *navigator) MoveToNextAttribute() bool {
	n.spend(n.step)
	return n.NodeNavigator.MoveToNextAttribute()
}

func (n *navigator) MoveToFirst() bool {
	for node := n.Current(); node != nil; node = node.PrevSibling {
		n.spend(4)
	}
	return n.NodeNavigator.MoveToFirst()
}

func (n *navigator) MoveToNext() bool {
	n.spendOnPassing(n.Current(), func(node *xmlquery.Node) *xmlquery.Node { return node.NextSibling })
	return n.NodeNavigator.MoveToNext()
}

func (n *navigator) MoveToPrevious() bool {
	n.spendOnPassing(n.Current(), func(node *xmlquery.Node) *xmlquery.Node { return node.PrevSibling })
	return n.NodeNavigator.MoveToPrevious()
}

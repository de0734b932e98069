// Package xmltree parses, queries and edits XML within a budget.
package xmltree

import (
	"cmp"
	"encoding/xml"
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxCachedPatterns replaces the library's 65,536, which a document could fill with large patterns of its own.
const maxCachedPatterns = 16

func init() {
	compile := func(source any) (any, error) { return regexp.Compile(source.(string)) }
	xpath.RegexpCache = xpath.NewLoadingCache(compile, maxCachedPatterns)
}

var queryToken = regexp.MustCompile(`"[^"]*"|'[^']*'|[\w-]+\s*\(|\S`)

// Query is a compiled XPath expression. It is safe for use by several goroutines.
type Query struct {
	// idle holds compiled copies that are not in use. The library keeps the state of a run in them.
	idle   sync.Pool
	prices prices
}

// prices are what a query pays for the things that it asks of a navigator. All else that it does follows from those.
type prices struct {
	step, perByte int
	// readsNames is set if names are worked on like other text.
	readsNames bool
	// multiplies is set if a pattern, a replacement or a separator comes from the document.
	multiplies bool
}

// Compile compiles source, and charges the patterns in it to budget.
func Compile(source string, budget *value.Budget) (*Query, error) {
	q := &Query{prices: prices{step: 9 + len(source)/16, perByte: 2, readsNames: strings.Contains(source, "name")}}
	tokens := queryToken.FindAllString(source, -1)
	for i, token := range tokens {
		name, isCall := strings.CutSuffix(token, "(")
		if isCall {
			q.prices.addCall(strings.TrimSpace(name), tokens[i+1:], budget)
		}
	}
	if err := budget.Spend(0); err != nil {
		return nil, err
	}
	compiled, err := xpath.Compile(source)
	if err != nil {
		return nil, err
	}
	q.idle.New = func() any { return xpath.MustCompile(source) }
	q.idle.Put(compiled)
	return q, nil
}

// addCall raises the prices for a function that works on text. tokens start after its bracket.
func (p *prices) addCall(name string, tokens []string, budget *value.Budget) {
	switch {
	case name == "matches" || name == "replace" || name == "string-join":
		p.addProduct(name, tokens, budget)
	case name == "translate" || name == "normalize-space" || name == "lower-case" || strings.HasPrefix(name, "substring"):
		p.step += 20
		p.perByte += 16
	case name == "concat":
		p.perByte += 2
	}
}

// addProduct prices a function whose work is its first argument times the others. tokens start after its bracket.
func (p *prices) addProduct(function string, tokens []string, budget *value.Budget) {
	depth := 0
	argument := 0
	for _, token := range tokens {
		switch {
		case strings.HasSuffix(token, "(") || token == "[":
			depth++
		case token == ")" || token == "]":
			depth--
			if depth < 0 {
				return
			}
		case token == "," && depth == 0:
			argument++
			continue
		}
		isLiteral := token[0] == '"' || token[0] == '\''
		switch {
		case argument == 0:
		case !isLiteral:
			p.multiplies = true
		case argument == 1 && function != "string-join":
			instructions, _ := pattern.ChargeCompile(strings.Trim(token, token[:1]), budget) // Compile reports a fault.
			p.perByte += 40 + 2*instructions
			// Each search of replace may read to the end of the text.
			p.multiplies = p.multiplies || function == "replace" && strings.Contains(token, "|") && strings.ContainsAny(token, "*+")
		default:
			p.step += len(token)
			p.perByte = min(p.perByte*len(token), 1<<30)
		}
	}
}

// Evaluate gives what an XPath function gives, the trimmed text of the first node that matches, or an absent value.
func (q *Query) Evaluate(document *xmlquery.Node, budget *value.Budget) (v value.Value, err error) {
	err = q.run(document, budget, func(compiled *xpath.Expr, start *navigator) (err error) {
		result := compiled.Evaluate(start)
		if nodes, isNodes := result.(*xpath.NodeIterator); !isNodes {
			v, err = value.FromAny(result)
		} else if nodes.MoveNext() {
			v = value.NewText(strings.TrimSpace(nodes.Current().Value()))
		}
		return err
	})
	return v, err
}

// match is a node, or one of its attributes.
type match struct {
	node      *xmlquery.Node
	attribute xmlquery.Attr
}

func (m match) isAttribute() bool { return m.attribute.Name.Local != "" }

// matches returns each match once.
func (q *Query) matches(document *xmlquery.Node, budget *value.Budget) (all []match, err error) {
	const matchMemory = 256
	seen := map[match]bool{}
	err = q.run(document, budget, func(compiled *xpath.Expr, start *navigator) error {
		for nodes := compiled.Select(start); nodes.MoveNext(); {
			at := nodes.Current().(*navigator)
			m := match{node: at.Current()}
			if at.NodeType() == xpath.AttributeNode {
				m.attribute = xmlquery.Attr{Name: xml.Name{Space: at.Prefix(), Local: at.LocalName()}, Value: at.Value()}
			}
			if err := budget.Allocate(matchMemory); err != nil {
				return err
			}
			if !seen[m] {
				seen[m] = true
				all = append(all, m)
			}
		}
		return nil
	})
	return all, err
}

// errEvaluation stands in for the library's panics, whose texts name its own types.
var errEvaluation = errors.New("the query cannot be evaluated; check the arguments of the functions in it")

// run turns a panic into an error. That is how the library fails, and the only way for a navigator to stop it.
func (q *Query) run(document *xmlquery.Node, budget *value.Budget, evaluate func(*xpath.Expr, *navigator) error) (err error) {
	compiled := q.idle.Get().(*xpath.Expr)
	defer func() {
		if recover() != nil {
			// The copy is left in the middle of a run, so it is not used again.
			err = cmp.Or(budget.Spend(unitsPerPanic), errEvaluation)
			return
		}
		q.idle.Put(compiled)
	}()
	start := &navigator{NodeNavigator: *xmlquery.CreateXPathNavigator(document), meter: &meter{prices: q.prices, budget: budget}}
	return evaluate(compiled, start)
}

// unitsPerPanic also pays for compiling the query again.
const unitsPerPanic = 10_000

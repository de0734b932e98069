// Package xmltree parses, queries and edits XML within a budget.
package xmltree

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxCachedPatterns replaces the library's 65,536, which a document could fill with large patterns of its own.
const maxCachedPatterns = 16

func init() {
	xpath.RegexpCache = xpath.NewLoadingCache(func(source any) (any, error) { return regexp.Compile(source.(string)) }, maxCachedPatterns)
}

var queryToken = regexp.MustCompile(`"[^"]*"|'[^']*'|[\w-]+\s*\(|\S`)

// Query is a compiled XPath expression.
type Query struct {
	source string
	// compiled is nil after a run that was cut short, since it keeps state.
	compiled *xpath.Expr
	prices   prices
}

// prices are what a query pays for the things that it asks of a navigator. All else that it does follows from those.
type prices struct {
	step, perByte int
	// readsNames is set if names are worked on like other text.
	readsNames bool
	// multiplies is set if a pattern, a replacement or a separator comes from the document.
	multiplies bool
}

// Compile compiles source.
func Compile(source string) (*Query, error) {
	compiled, err := xpath.Compile(source)
	if err != nil {
		return nil, err
	}
	q := &Query{source: source, compiled: compiled, prices: prices{step: 9 + len(source)/16, perByte: 2, readsNames: strings.Contains(source, "name")}}
	tokens := queryToken.FindAllString(source, -1)
	for i, token := range tokens {
		name, isCall := strings.CutSuffix(token, "(")
		switch name = strings.TrimSpace(name); {
		case !isCall:
		case name == "matches" || name == "replace" || name == "string-join":
			q.prices.addProduct(name, tokens[i+1:])
		case name == "translate" || name == "normalize-space" || name == "lower-case" || strings.HasPrefix(name, "substring"):
			q.prices.step += 20
			q.prices.perByte += 16
		case name == "concat":
			q.prices.perByte += 2
		}
	}
	return q, nil
}

// addProduct prices a function whose work is its first argument times the others. tokens start after its bracket.
func (p *prices) addProduct(function string, tokens []string) {
	depth, argument := 0, 0
	for _, token := range tokens {
		switch {
		case strings.HasSuffix(token, "(") || token == "[":
			depth++
		case token == ")" || token == "]":
			if depth--; depth < 0 {
				return
			}
		case token == "," && depth == 0:
			argument++
			continue
		}
		switch isLiteral := token[0] == '"' || token[0] == '\''; {
		case argument == 0:
		case !isLiteral:
			p.multiplies = true
		case argument == 1 && function != "string-join":
			instructions, _ := pattern.ChargeCompile(strings.Trim(token, token[:1]), value.NewBudget(0)) // Compile has checked it.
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
	err = q.run(document, budget, func(start *navigator) (err error) {
		result := q.compiled.Evaluate(start)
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
	err = q.run(document, budget, func(start *navigator) error {
		for nodes := q.compiled.Select(start); nodes.MoveNext(); {
			at := nodes.Current().(*navigator)
			m := match{node: at.Current()}
			if at.NodeType() == xpath.AttributeNode {
				m.attribute.Name.Space, m.attribute.Name.Local, m.attribute.Value = at.Prefix(), at.LocalName(), at.Value()
			}
			if err := budget.Allocate(matchMemory); err != nil {
				return err
			}
			if !seen[m] {
				seen[m], all = true, append(all, m)
			}
		}
		return nil
	})
	return all, err
}

// run turns a panic into an error. That is how the library fails, and the only way for a navigator to stop it.
func (q *Query) run(document *xmlquery.Node, budget *value.Budget, evaluate func(*navigator) error) (err error) {
	if q.compiled == nil {
		q.compiled = xpath.MustCompile(q.source)
	}
	defer func() {
		if cause := recover(); cause != nil {
			q.compiled = nil
			if err = budget.Spend(unitsPerPanic); err == nil {
				err = fmt.Errorf("XPath: %v", cause)
			}
		}
	}()
	return evaluate(&navigator{NodeNavigator: *xmlquery.CreateXPathNavigator(document), meter: &meter{prices: q.prices, budget: budget}})
}

// unitsPerPanic also pays for compiling the query again.
const unitsPerPanic = 10_000

// Package jsonquery evaluates JSONPath (RFC 9535) on a value in place, and charges a budget as it goes.
// The library that checks a query cannot be stopped once it runs, and does not show the parts of a filter.
package jsonquery

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var token = regexp.MustCompile(
	`"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|[\w\x{80}-\x{10ffff}]+|\.\.|[=!<>]=|&&|\|\||\S`)

// Query is a compiled query, or one inside a filter.
type Query struct {
	isRelative bool
	segments   []segment
}

type segment struct {
	isDescendant bool
	selectors    []selector
}

// Parse compiles source, and charges the patterns in it to budget. The Query is safe for use by several goroutines.
func Parse(source string, budget *value.Budget) (*Query, error) {
	if _, err := jsonpath.Parse(source); err != nil {
		return nil, err
	}
	p := parser{tokens: token.FindAllString(source, -1), budget: budget}
	q := p.query()
	return q, budget.Spend(0)
}

// parser reads the tokens of a query that is known to be valid.
type parser struct {
	tokens []string
	budget *value.Budget
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	next := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return next
}

func (p *parser) take(wanted string) bool {
	if p.peek() != wanted {
		return false
	}
	p.next()
	return true
}

func (p *parser) query() *Query {
	q := &Query{isRelative: p.next() == "@"}
	for {
		s := segment{isDescendant: p.take("..")}
		switch {
		case p.take("["):
			s.selectors = []selector{p.selector()}
			for p.take(",") {
				s.selectors = append(s.selectors, p.selector())
			}
			p.take("]")
		case !s.isDescendant && !p.take("."):
			return q
		case p.take("*"):
			s.selectors = []selector{selectAll}
		default:
			s.selectors = []selector{selectStep(value.Step{Key: p.next()})}
		}
		q.segments = append(q.segments, s)
	}
}

func (p *parser) selector() selector {
	switch {
	case p.take("*"):
		return selectAll
	case p.take("?"):
		return selectWhere(p.or())
	case isQuoted(p.peek()):
		return selectStep(value.Step{Key: literal(p.next()).String()})
	}
	// spec.Slice takes nil for a number that is left out.
	var numbers []any
	for more := true; more; more = p.take(":") {
		if number, err := strconv.Atoi(p.peek()); err == nil {
			p.next()
			numbers = append(numbers, number)
		} else {
			numbers = append(numbers, nil)
		}
	}
	if index, isIndex := numbers[0].(int); isIndex && len(numbers) == 1 {
		return selectStep(value.Step{Index: index, IsIndex: true})
	}
	return selectSlice(spec.Slice(numbers...))
}

func (p *parser) or() test {
	tests := []test{p.and()}
	for p.take("||") {
		tests = append(tests, p.and())
	}
	return func(r *run, current value.Value) bool {
		return slices.ContainsFunc(tests, func(t test) bool { return t(r, current) })
	}
}

func (p *parser) and() test {
	tests := []test{p.test()}
	for p.take("&&") {
		tests = append(tests, p.test())
	}
	return func(r *run, current value.Value) bool {
		return !slices.ContainsFunc(tests, func(t test) bool { return !t(r, current) })
	}
}

func (p *parser) test() test {
	switch {
	case p.take("!"):
		negated := p.test()
		return func(r *run, current value.Value) bool { return !negated(r, current) }
	case p.take("("):
		defer p.next()
		return p.or()
	}
	var left operand
	if p.atQuery() {
		q := p.query()
		if !p.atComparison() {
			return func(r *run, current value.Value) bool { return r.summarize(q, current).count > 0 }
		}
		left = onlyMatch(q)
	} else {
		left = p.operand()
	}
	if p.atComparison() {
		operator := p.next()
		return comparison(left, operator, p.operand())
	}
	return func(r *run, current value.Value) bool { return left(r, current) == value.NewBool(true) }
}

func (p *parser) atQuery() bool { return p.peek() == "@" || p.peek() == "$" }

func (p *parser) atComparison() bool {
	return slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, p.peek())
}

func (p *parser) operand() operand {
	if p.atQuery() {
		return onlyMatch(p.query())
	}
	name := p.next()
	if !p.take("(") {
		constant := literal(name)
		return func(*run, value.Value) value.Value { return constant }
	}
	defer p.next()
	switch name {
	case "count":
		return count(p.query())
	case "length":
		return length(p.operand())
	case "match", "search":
		text := p.operand()
		p.next()
		if isQuoted(p.peek()) {
			return search(text, fixedPattern(literal(p.next()).String(), name == "match", p.budget))
		}
		return search(text, patternFromPayload(p.operand(), name == "match"))
	}
	return p.operand() // value() gives the only match, as a query does.
}

func isQuoted(token string) bool {
	return strings.HasPrefix(token, `"`) || strings.HasPrefix(token, "'")
}

// asDoubleQuoted rewrites what differs between JSON and a string in single quotes.
var asDoubleQuoted = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `"`, `\"`)

func literal(token string) value.Value {
	if strings.HasPrefix(token, "'") {
		token = `"` + asDoubleQuoted.Replace(token[1:len(token)-1]) + `"`
	}
	return value.FromJSON(token)
}

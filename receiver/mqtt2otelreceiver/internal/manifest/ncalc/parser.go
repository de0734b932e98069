// Package ncalc parses the expressions of the .NET library NCalc, which manifests are written in.
package ncalc

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// MaxLength bounds an expression, in bytes, and so the height of its tree.
	MaxLength = 8192
	// MaxNesting bounds how deep parentheses, calls and operators that bind to the right may nest.
	MaxNesting = 32
)

// Node is a Literal, a Parameter, a List, a Call or an Operation.
type Node interface{ node() }

type (
	// Literal holds an int64, float64, bool, string, time.Time or time.Duration.
	Literal struct{ Value any }
	// Parameter is a name, without its brackets.
	Parameter string
	// List is several values in parentheses.
	List []Node
	// Call is a function call.
	Call struct {
		Name      string
		Arguments []Node
	}
	// Operation is an operator with its operands. Of an operator's spellings it has
	// one: not, and, or, == and !=. A lone "!" is the factorial, and "?" the conditional.
	Operation struct {
		Operator string
		Operands []Node
	}
)

func (Literal) node()   {}
func (Parameter) node() {}
func (List) node()      {}
func (Call) node()      {}
func (Operation) node() {}

var (
	// levels lists the binary operators that bind to the left, loosest first.
	levels = [][]string{
		{"??"},
		{"or"},
		{"and"},
		{"|"},
		{"^"},
		{"&"},
		{"==", "!="},
		{"<", "<=", ">", ">=", "in", "like"},
		{"<<", ">>"},
		{"+", "-"},
		{"*", "/", "%"},
	}
	spellings = map[string]string{"||": "or", "&&": "and", "=": "==", "<>": "!=", ";": ","}
)

// parser keeps its first error, and from then on sees only the end of the input.
type parser struct {
	tokens  []token
	nesting int
	err     error
}

// Parse returns the tree of an expression.
func Parse(source string) (Node, error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the expression is longer than %d bytes", MaxLength)
	}
	tokens, err := tokenize(source)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	root := p.conditional()
	if next := p.tokens[0]; next.kind != endToken {
		p.fail(next, "unexpected %q", next.text)
	}
	if p.err != nil {
		return nil, p.err
	}
	return root, nil
}

func (p *parser) conditional() Node {
	condition := p.binary(0)
	if !p.accept("?") {
		return condition
	}
	then := p.nested(p.conditional)
	p.expect(":")
	return operation("?", condition, then, p.nested(p.conditional))
}

func (p *parser) binary(level int) Node {
	if level == len(levels) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for {
		operator := p.peek(0)
		width := 1
		if next := p.peek(1); operator == "not" && (next == "in" || next == "like") {
			operator = next
			width = 2
		}
		if !slices.Contains(levels[level], operator) {
			return left
		}
		p.tokens = p.tokens[width:]
		left = operation(operator, left, p.binary(level+1))
		if width == 2 {
			left = operation("not", left)
		}
	}
}

func (p *parser) unary() Node {
	switch {
	case p.accept("!"), p.accept("not"):
		return operation("not", p.nested(p.unary))
	case p.accept("-"):
		return operation("-", p.nested(p.unary))
	case p.accept("~"):
		return operation("~", p.nested(p.unary))
	}
	base := p.primary()
	for p.accept("!") {
		base = operation("!", base)
	}
	if p.accept("**") {
		return operation("**", base, p.nested(p.unary))
	}
	return base
}

func (p *parser) primary() Node {
	if p.accept("(") {
		list := p.list()
		if len(list) == 1 {
			return list[0]
		}
		return list
	}
	next := p.tokens[0]
	word := p.peek(0)
	if next.kind == endToken || next.kind == symbolToken {
		p.fail(next, "expected a value")
		return nil
	}
	p.tokens = p.tokens[1:]

	var literal Literal
	var err error
	switch {
	case next.kind == numberToken:
		literal.Value, err = parseNumber(next.text)
	case next.kind == dateToken:
		literal.Value, err = parseDate(next.inner())
	case next.kind == stringToken:
		literal.Value = unescape(next.inner())
	case next.kind == parameterToken:
		return Parameter(next.inner())
	case word == "true", word == "false":
		literal.Value = word == "true"
	case p.accept("("):
		return Call{Name: next.text, Arguments: p.list()}
	default:
		return Parameter(next.text)
	}
	if err != nil {
		p.fail(next, "%v", err)
	}
	return literal
}

// list reads values up to the closing parenthesis.
func (p *parser) list() List {
	var list List
	for more := p.peek(0) != ")"; more; more = p.accept(",") {
		list = append(list, p.nested(p.conditional))
	}
	p.expect(")")
	return list
}

func (p *parser) nested(parse func() Node) Node {
	if p.nesting == MaxNesting {
		p.fail(p.tokens[0], "the expression nests more than %d deep", MaxNesting)
		return nil
	}
	p.nesting++
	defer func() { p.nesting-- }()
	return parse()
}

// peek returns the keyword or symbol n tokens ahead, in its one spelling.
func (p *parser) peek(n int) string {
	if n >= len(p.tokens) {
		return ""
	}
	text := strings.ToLower(p.tokens[n].text)
	if spelling, ok := spellings[text]; ok {
		return spelling
	}
	return text
}

func (p *parser) accept(text string) bool {
	if p.peek(0) != text {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail(p.tokens[0], "expected %q", text)
	}
}

func (p *parser) fail(at token, format string, args ...any) {
	if p.err == nil {
		p.err = errorAt(at, format, args...)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

func errorAt(at token, format string, args ...any) error {
	return fmt.Errorf("column %d: %s", at.offset+1, fmt.Sprintf(format, args...))
}

func operation(operator string, operands ...Node) Node {
	return Operation{Operator: operator, Operands: operands}
}

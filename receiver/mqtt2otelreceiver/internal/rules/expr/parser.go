package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxNesting bounds the brackets within brackets, and so the parser's recursion.
	maxNesting = 500
	// parseCost is charged to the compile budget for each byte of the source, and bindCost for each call in it.
	parseCost = 100
	bindCost  = 2000
	// tokenCost is charged at each evaluation, for each operator and literal.
	tokenCost = 6
)

var (
	errTooLarge = errors.New("the expression is too large to compile; shorten it, or the patterns in it")
	bareWords   = regexp.MustCompile(`^(\p{Lu}|\pL+ \pL)[\pL\pN _-]*$`)
)

// parser reads OTTL by recursive descent. Each method reads one level of precedence, from or down to primary.
type parser struct {
	lexer
	settings
	source string
	budget *value.Budget
	depth  int
	tree   tree
}

// parse compiles source. check is asValue or asCondition.
func parse(source string, set settings, check func(node) error) (tree, error) {
	p := parser{settings: set, source: source, budget: value.NewCompileBudget()}
	err := p.all()
	switch {
	case p.budget.Left() == 0:
		return tree{}, errTooLarge
	case err != nil && bareWords.MatchString(source):
		return tree{}, fmt.Errorf(`this is no expression; fixed text needs quotes of its own, as in '"%s"'`, source)
	case err != nil:
		return tree{}, err
	}
	return p.tree, check(p.tree.root)
}

// asValue refuses what only a condition may hold.
func asValue(n node) error {
	switch n.(type) {
	case *comparison, *junction, *negation:
		return errors.New(`a comparison can only stand in a condition; as a value, write it as in Compare(a, ">", b)`)
	}
	return nil
}

// asCondition refuses what cannot give a boolean.
func asCondition(n node) error {
	switch n := n.(type) {
	case *path:
		return fmt.Errorf("a path is no condition; compare it, as in %s == true", n)
	case *constant:
		if n.Kind() != value.Bool {
			return fmt.Errorf("%s is no condition; write a comparison", n.Kind())
		}
	case *arithmetic, *list, *record:
		return errors.New("a value is no condition; compare it with ==, !=, <, <=, > or >=")
	}
	return nil
}

func (p *parser) all() (err error) {
	if err := p.budget.Spend(parseCost * len(p.source)); err != nil {
		return err
	}
	p.lexer = newLexer(p.source)
	p.tree.cost = len(p.source)
	p.tree.root, err = p.or()
	if err == nil && p.token != "" {
		return p.unexpected("an operator or the end")
	}
	return err
}

// unexpected is the error for a current token that does not fit.
func (p *parser) unexpected(wanted string) error {
	if p.token == "" {
		return fmt.Errorf("invalid syntax: the expression ends where %s should follow", wanted)
	}
	column := utf8.RuneCountInString(p.source[:len(p.source)-len(p.rest)-len(p.token)]) + 1
	hint := "expected " + wanted
	switch p.token {
	case "'", "“", "”", "‘", "’":
		hint = "text in an expression takes straight double quotes"
	case "=":
		hint = "compare with =="
	case "&", "|", "!", "AND", "OR":
		hint = "write and, or and not as words in lower case; for bits, use BitAnd and BitOr"
	case "%", "^":
		hint = "the operators are +, -, * and /; for others, use Mod, Pow or BitXOR"
	}
	return fmt.Errorf("invalid syntax: unexpected %.40q at character %d; %s", p.token, column, hint)
}

func (p *parser) expect(token string) error {
	if !p.accept(token) {
		return p.unexpected(fmt.Sprintf("%q", token))
	}
	return nil
}

// checked reads a node, and checks it with asValue or asCondition.
func checked(read func() (node, error), check func(node) error) (node, error) {
	n, err := read()
	if err != nil {
		return nil, err
	}
	return n, check(n)
}

func (p *parser) value() (node, error) { return checked(p.or, asValue) }

func (p *parser) or() (node, error) { return p.junction("or", p.and) }

func (p *parser) and() (node, error) { return p.junction("and", p.not) }

func (p *parser) junction(word string, readPart func() (node, error)) (node, error) {
	first, err := readPart()
	if err != nil || p.token != word {
		return first, err
	}
	if err := asCondition(first); err != nil {
		return nil, err
	}
	joined := &junction{parts: []node{first}, isOr: word == "or"}
	for p.accept(word) {
		part, err := checked(readPart, asCondition)
		if err != nil {
			return nil, err
		}
		joined.parts = append(joined.parts, part)
	}
	return joined, nil
}

func (p *parser) not() (node, error) {
	if !p.accept("not") {
		return p.comparison()
	}
	negated, err := checked(p.comparison, asCondition)
	return &negation{negated}, err
}

func (p *parser) comparison() (node, error) {
	left, err := p.sum()
	r, isComparison := relations[p.token]
	if err != nil || !isComparison {
		return left, err
	}
	if err := asValue(left); err != nil {
		return nil, err
	}
	p.next()
	right, err := checked(p.sum, asValue)
	return newComparison(left, r, right), err
}

func (p *parser) sum() (node, error) { return p.operations("+-", p.product) }

func (p *parser) product() (node, error) { return p.operations("*/", p.signed) }

// operations reads operands that are joined, from the left, by any of the given operators.
func (p *parser) operations(operators string, readOperand func() (node, error)) (node, error) {
	left, err := readOperand()
	for err == nil && len(p.token) == 1 && strings.Contains(operators, p.token) {
		operator := p.next()[0]
		var right node
		right, err = readOperand()
		if err == nil {
			left, err = newArithmetic(left, operator, right)
		}
	}
	return left, err
}

func (p *parser) signed() (node, error) {
	if p.token != "-" && p.token != "+" {
		return p.primary()
	}
	sign := p.next()
	n, err := checked(p.primary, asValue)
	if err != nil || sign == "+" {
		return n, err
	}
	return newArithmetic(newConstant(value.NewInt(-1)), '*', n)
}

func (p *parser) primary() (node, error) {
	if p.depth == maxNesting {
		return nil, fmt.Errorf("the expression has over %d levels of brackets", maxNesting)
	}
	p.depth++
	defer func() { p.depth-- }()
	p.tree.cost += tokenCost

	literal, err := literalOf(p.token)
	switch {
	case err != nil:
		return nil, err
	case literal.Kind() != value.Absent:
		p.next()
		return newConstant(literal), nil
	case p.accept("("):
		inner, err := p.or()
		if err != nil {
			return nil, err
		}
		return inner, p.expect(")")
	case p.accept("["):
		return p.list()
	case p.accept("{"):
		return p.record()
	case isWord(p.token) && p.peek() == "(":
		return p.call()
	case p.token == "null":
		return nil, errors.New("null is written as nil")
	case isCapitalized(p.token):
		return nil, fmt.Errorf("%.40s is neither a path nor a call; fixed text needs double quotes", p.token)
	case isWord(p.token):
		return p.path()
	}
	return nil, p.unexpected("a value")
}

// separated calls readOne for each part of a sequence that has commas between its parts, and reads the closing bracket.
func (p *parser) separated(closer string, readOne func() error) error {
	for !p.accept(closer) {
		if err := readOne(); err != nil {
			return err
		}
		// OTTL needs no comma between the entries of a map.
		if !p.accept(",") && p.token != closer && closer != "}" {
			return p.unexpected(fmt.Sprintf(`"," or %q`, closer))
		}
	}
	return nil
}

func (p *parser) list() (node, error) {
	l := &list{}
	err := p.separated("]", func() error {
		member, err := p.value()
		l.members = append(l.members, member)
		return err
	})
	if err != nil {
		return nil, err
	}
	return fold(l, l.members, p.budget)
}

func (p *parser) record() (node, error) {
	r := &record{}
	err := p.separated("}", func() error {
		key, err := literalOf(p.token)
		if err != nil || key.Kind() != value.Text {
			return p.unexpected("a key in double quotes; for a key that is worked out, use Entry")
		}
		p.next()
		if err := p.expect(":"); err != nil {
			return err
		}
		member, err := p.value()
		r.keys = append(r.keys, key.String())
		r.members = append(r.members, member)
		return err
	})
	if err != nil {
		return nil, err
	}
	return fold(r, r.members, p.budget)
}

// keys reads the keys in brackets after a path or a call.
func (p *parser) keys() ([]node, error) {
	var keys []node
	for p.accept("[") {
		key, err := p.value()
		if err == nil {
			err = p.expect("]")
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func (p *parser) path() (node, error) {
	name := p.next()
	for hasFields(name) && p.accept(".") {
		name += "." + p.next()
	}
	keys, err := p.keys()
	if err != nil {
		return nil, err
	}
	found, err := newPath(name, keys)
	if err != nil {
		return nil, err
	}
	if p.token == "." {
		return nil, fmt.Errorf("keys go in brackets, as in %s[%q]", found, p.peek())
	}
	p.tree.paths = append(p.tree.paths, found)
	return found, nil
}

func (p *parser) call() (node, error) {
	name := p.next()
	p.next()
	var arguments []argument
	err := p.separated(")", func() (err error) {
		var given argument
		if isWord(p.token) && p.peek() == "=" {
			given.name = p.next()
			p.next()
		}
		given.node, err = p.value()
		arguments = append(arguments, given)
		return err
	})
	if err == nil {
		err = p.budget.Spend(bindCost)
	}
	if err != nil {
		return nil, err
	}
	result, err := compileCall(name, arguments, p.settings, p.budget)
	if err != nil {
		return nil, err
	}
	if _, isQuery := queryConverters[name]; isQuery {
		p.tree.hasQuery = true
	}
	keys, err := p.keys()
	for _, key := range keys {
		result = &index{target: result, key: key, isOfRow: name == "Lookup"}
	}
	return result, err
}

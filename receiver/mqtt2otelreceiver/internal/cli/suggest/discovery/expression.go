package discovery

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	index      = regexp.MustCompile(`^(0|[1-9]\d{0,3})$`)
)

func (p *parser) expression() term {
	result := p.test()
	if !p.accept("if") {
		return result
	}
	test, otherwise := p.test(), term{kind: word}
	if p.accept("else") {
		otherwise = p.expression()
	}
	return p.choose(test, result, otherwise)
}

func (p *parser) test() term {
	left := p.sum()
	switch operator := p.peek(); {
	case p.accept("is", "defined"), p.accept("is", "not", "none"), p.accept("is", "number"), p.accept("in", "value_json"):
		if p.accept("and") {
			p.require(p.test().kind == defined)
		}
		return term{kind: defined}
	case slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, operator):
		p.next()
		return p.compare(left, operator, p.sum())
	}
	return left
}

func (p *parser) sum() term { return p.chain(p.product, "+", "-") }

func (p *parser) product() term { return p.chain(p.filtered, "*", "/") }

func (p *parser) chain(operand func() term, operators ...string) term {
	result := operand()
	for slices.Contains(operators, p.peek()) {
		operator := p.next()
		left, right := p.toNumber(result).text, p.toNumber(operand()).text
		// OTTL drops the fraction when it divides two integers.
		if operator == "/" && decimal.MatchString(right) && !strings.Contains(right, ".") {
			right += ".0"
		} else if operator == "/" && !decimal.MatchString(right) {
			right = "Double(" + right + ")"
		}
		result = term{kind: number, text: left + " " + operator + " " + right}
	}
	return result
}

func (p *parser) filtered() term {
	result := p.primary()
	for p.accept("|") {
		name, argument := p.next(), ""
		if p.accept("(") {
			argument = p.peek()
			p.require(name != "round" && name != "multiply" || len(p.tokens) > 1 && (p.tokens[1] == ")" || argument == ")"))
			p.skipArguments()
		}
		result = p.apply(name, result, argument)
	}
	return result
}

// apply gives the result of a filter. Its default is never used: a missing value must not become 0.
func (p *parser) apply(filter string, t term, argument string) term {
	call := func(converter string, arguments ...string) term {
		return term{kind: number, text: converter + "(" + strings.Join(arguments, ", ") + ")"}
	}
	switch {
	case filter == "default" || filter == "d" || filter == "is_defined" || filter == "trim":
		return t
	case filter == "float":
		return p.toNumber(t)
	case filter == "int":
		return call("Int", p.toNumber(t).text)
	case filter == "abs":
		return call("Abs", p.toNumber(t).text)
	case filter == "round" && index.MatchString(argument):
		return call("Round", p.toNumber(t).text, argument)
	case filter == "round" && (argument == "" || argument == ")"):
		return call("Round", p.toNumber(t).text)
	case filter == "multiply" && decimal.MatchString(argument):
		return term{kind: number, text: "(" + p.toNumber(t).text + " * " + argument + ")"}
	}
	p.failed = true
	return t
}

// skipArguments passes the parenthesis that closes the one just read.
func (p *parser) skipArguments() {
	for depth := 1; depth > 0; {
		switch p.next() {
		case "(":
			depth++
		case ")":
			depth--
		case "":
			p.failed = true
			return
		}
	}
}

func (p *parser) primary() term {
	switch t := p.next(); {
	case t == "value":
		p.readsText = true
		return p.field([]traffic.Step{})
	case t == "value_json":
		p.JSON = true
		return p.field(p.steps())
	case t == "-" && decimal.MatchString(p.peek()):
		return term{kind: number, text: t + p.next()}
	case decimal.MatchString(t):
		return term{kind: number, text: t}
	case strings.EqualFold(t, "true"), strings.EqualFold(t, "false"):
		return term{kind: number, text: strings.ToLower(t)}
	case strings.EqualFold(t, "none"):
		return term{kind: word}
	case isQuoted(t):
		return term{kind: word, text: t[1 : len(t)-1]}
	case t == "{":
		return p.table()
	case t == "(":
		inner := p.expression()
		p.expect(")")
		if inner.kind == number && !inner.isPlain {
			inner.text = "(" + inner.text + ")"
		}
		return inner
	case (t == "float" || t == "int") && p.accept("("):
		inner := p.expression()
		p.skipArguments()
		return p.apply(t, inner, "")
	case (t == "states" || t == "this") && (p.accept("(") || p.accept(".", "state")):
		// The entity's last state, which templates give where the field is missing.
		if t == "states" {
			p.skipArguments()
		}
		return term{kind: word}
	}
	p.failed = true
	return term{}
}

func (p *parser) steps() []traffic.Step {
	steps := []traffic.Step{}
	for {
		var key string
		switch {
		case p.accept(".", "get", "("):
			key = p.next()
			p.require(isQuoted(key))
			p.skipArguments()
		case p.accept("["):
			key = p.next()
			p.require(!identifier.MatchString(key))
			p.expect("]")
		case p.accept("."):
			key = p.next()
		default:
			return steps
		}
		switch {
		case isQuoted(key):
			steps = append(steps, traffic.Step{Name: key[1 : len(key)-1]})
		case index.MatchString(key):
			steps = append(steps, traffic.Step{Kind: traffic.Index, Name: key})
		default:
			p.require(identifier.MatchString(key))
			steps = append(steps, traffic.Step{Name: key})
		}
	}
}

func (p *parser) field(steps []traffic.Step) term {
	var text strings.Builder
	text.WriteString("data")
	for _, step := range steps {
		text.WriteString(step.OTTL())
	}
	p.Paths = append(p.Paths, steps)
	return term{kind: field, text: text.String(), isPlain: true, path: steps}
}

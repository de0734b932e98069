package jinja

import (
	"errors"
	"fmt"
	"slices"
)

// A template is compiled to closures.
type (
	statement  func(*Renderer)
	expression func(*Renderer) object
)

// parser keeps its first error, and then finds no more tokens, so that no step has to check for it.
type parser struct {
	tokens []token
	err    error
	depth  int
	// slots gives each variable that has been set its place in Renderer.variables.
	slots map[string]int
	keys  []string
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.tokens = nil
}

func (p *parser) peek(ahead int) token {
	if ahead >= len(p.tokens) {
		return token{}
	}
	return p.tokens[ahead]
}

func (p *parser) take() token {
	next := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return next
}

// is reports whether a token is one of some signs or keywords.
func (t token) is(words ...string) bool {
	return (t.kind == signToken || t.kind == nameToken) && slices.Contains(words, t.text)
}

// accept takes a sign or a keyword, if that comes next.
func (p *parser) accept(word string) bool {
	found := p.peek(0).is(word)
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected(p.peek(0))
	}
}

func (p *parser) unexpected(t token) {
	if t.kind == endToken {
		p.fail("the template ends too early")
	}
	p.fail("unexpected %.40q", t.text)
}

func (p *parser) name() string {
	next := p.take()
	if next.kind != nameToken {
		p.unexpected(next)
	}
	return next.text
}

var errTooDeep = errors.New("the template is nested too deeply")

func (p *parser) enter() {
	p.depth++
	if p.depth > maxNesting {
		p.fail("%w", errTooDeep)
	}
}

func (p *parser) leave() { p.depth-- }

func (p *parser) template() *Template {
	t := &Template{}
	closesTag := func(t token) bool { return t.is("}}") }
	if p.peek(0).is("{{") && slices.IndexFunc(p.tokens, closesTag) == len(p.tokens)-1 {
		t.only = p.output()
	} else {
		t.body = p.block()
	}
	if len(p.tokens) > 0 {
		p.unexpected(p.peek(1))
	}
	t.variables = len(p.slots)
	t.keys = p.keys
	return t
}

func (p *parser) output() expression {
	p.expect("{{")
	printed := p.expression()
	p.expect("}}")
	return printed
}

// block parses statements up to the end of the template, or up to a tag that belongs to an enclosing if.
func (p *parser) block() []statement {
	p.enter()
	defer p.leave()
	var body []statement
	for len(p.tokens) > 0 {
		switch {
		case p.peek(0).kind == dataToken:
			data := newText(p.take().text)
			body = append(body, func(r *Renderer) { r.print(data) })
		case p.peek(0).is("{{"):
			printed := p.output()
			body = append(body, func(r *Renderer) { r.print(printed(r)) })
		case p.peek(1).is("elif", "else", "endif"):
			return body
		default:
			body = append(body, p.tag())
		}
	}
	return body
}

func (p *parser) tag() statement {
	p.expect("{%")
	keyword := p.name()
	switch keyword {
	case "if":
		return p.ifTag()
	case "set":
		return p.setTag()
	}
	p.fail("the tag %.40q is not supported", keyword)
	return nil
}

func (p *parser) setTag() statement {
	name := p.name()
	p.expect("=")
	assigned := p.expression()
	p.expect("%}")
	slot, known := p.slots[name]
	if !known {
		slot = len(p.slots)
		p.slots[name] = slot
	}
	return func(r *Renderer) {
		o := assigned(r).chosenBy(r.branch)
		o.isAssigned = true
		r.variables[slot] = o
	}
}

// branch is one part of an if. That of else has no condition.
type branch struct {
	condition expression
	body      []statement
}

func (p *parser) ifTag() statement {
	var branches []branch
	for more := true; more; more = p.accept("elif") {
		condition := p.or()
		p.expect("%}")
		branches = append(branches, branch{condition, p.block()})
		p.expect("{%")
	}
	if p.accept("else") {
		p.expect("%}")
		branches = append(branches, branch{body: p.block()})
		p.expect("{%")
	}
	p.expect("endif")
	p.expect("%}")
	return func(r *Renderer) {
		outer := r.branch
		r.run(r.choose(branches))
		r.branch = outer
	}
}

// choose returns the body of the first branch whose condition holds, and notes what decided that.
func (r *Renderer) choose(branches []branch) []statement {
	for _, b := range branches {
		if b.condition == nil {
			return b.body
		}
		condition := b.condition(r).chosenBy(r.branch)
		r.branch = condition.origin
		r.sawAbsent = r.sawAbsent || condition.origin == fromAbsence
		if r.isTrue(condition) {
			return b.body
		}
	}
	return nil
}

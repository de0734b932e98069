package jinja

// The functions below follow Jinja's order of precedence, from the loosest to the tightest.

func (p *parser) expression() expression {
	p.enter()
	defer p.leave()
	result := p.or()
	for p.accept("if") {
		then := result
		condition := p.or()
		otherwise := constant(object{})
		if p.accept("else") {
			otherwise = p.expression()
		}
		result = func(r *Renderer) object {
			decided := condition(r)
			if r.isTrue(decided) {
				return then(r).chosenBy(decided.origin)
			}
			return otherwise(r).chosenBy(decided.origin)
		}
	}
	return result
}

func (p *parser) or() expression { return p.shortCircuit("or", true, p.and) }

func (p *parser) and() expression { return p.shortCircuit("and", false, p.not) }

// shortCircuit parses operands of which the first whose truth is decisive is the result.
func (p *parser) shortCircuit(keyword string, decisive bool, operand func() expression) expression {
	result := operand()
	for p.accept(keyword) {
		left := result
		right := operand()
		result = func(r *Renderer) object {
			first := left(r)
			if r.isTrue(first) == decisive {
				return first
			}
			return right(r).chosenBy(first.origin)
		}
	}
	return result
}

func (p *parser) not() expression {
	if !p.accept("not") {
		return p.comparison()
	}
	p.enter()
	defer p.leave()
	return negated(p.not())
}

func negated(operand expression) expression {
	return func(r *Renderer) object {
		o := operand(r)
		return newBool(!r.isTrue(o)).from(o.origin)
	}
}

// comparison parses a chain such as a < b <= c, which holds if each link does.
func (p *parser) comparison() expression {
	first := p.sum()
	var operators []string
	var operands []expression
	for p.peek(0).is("==", "!=", "<", "<=", ">", ">=", "in", "not") {
		operator := p.take().text
		if operator == "not" {
			p.expect("in")
			operator = "not in"
		}
		operators = append(operators, operator)
		operands = append(operands, p.sum())
	}
	if operators == nil {
		return first
	}
	return func(r *Renderer) object {
		left := first(r)
		var result object
		for i, operator := range operators {
			right := operands[i](r)
			result = r.compare(operator, left, right).from(max(result.origin, left.origin, right.origin))
			if !r.isTrue(result) {
				break
			}
			left = right
		}
		return result
	}
}

func (p *parser) sum() expression { return p.binary(p.concatenation, "+", "-") }

func (p *parser) concatenation() expression { return p.binary(p.product, "~") }

func (p *parser) product() expression { return p.binary(p.power, "*", "/", "//", "%") }

func (p *parser) power() expression { return p.binary(p.filtered, "**") }

func (p *parser) binary(operand func() expression, operators ...string) expression {
	result := operand()
	for p.peek(0).is(operators...) {
		operator := p.take().text
		left := result
		right := operand()
		result = func(r *Renderer) object {
			a := left(r)
			b := right(r)
			return r.calculate(operator, a, b).from(max(a.origin, b.origin))
		}
	}
	return result
}

// filtered parses an operand with its filters and tests.
func (p *parser) filtered() expression {
	result := p.signed()
	for {
		switch {
		case p.accept("|"):
			result = p.call("filter", filters, p.name(), result)
		case p.accept("is"):
			result = p.test(result)
		default:
			return result
		}
	}
}

func (p *parser) test(subject expression) expression {
	if p.accept("not") {
		return negated(p.call("test", tests, p.name(), subject))
	}
	return p.call("test", tests, p.name(), subject)
}

func (p *parser) signed() expression {
	if !p.peek(0).is("-", "+") {
		return p.operand()
	}
	p.enter()
	defer p.leave()
	factor := newInt(1)
	if p.take().text == "-" {
		factor = newInt(-1)
	}
	operand := p.signed()
	return func(r *Renderer) object {
		o := operand(r)
		if !o.isNumber() {
			return r.mismatch("a sign", o)
		}
		return r.calculate("*", factor, o).from(o.origin)
	}
}

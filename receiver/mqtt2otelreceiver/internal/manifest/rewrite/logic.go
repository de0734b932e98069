package rewrite

// In OTTL a comparison is no value. So each boolean here has two forms: one
// with operators for `where`, and one with converters for everywhere else.

// If returns then or otherwise, and evaluates only that one.
func If(condition, then, otherwise Value) Value {
	switch condition.constant {
	case true:
		return then
	case false:
		return otherwise
	}
	chosen := call(commonKind(then, otherwise), "If", Boolean(condition), then, otherwise)
	chosen.words = then.words && otherwise.words
	return chosen
}

// Not negates v.
func Not(v Value) Value {
	negated := If(v, Literal(false), Literal(true))
	if negated.constant == nil {
		negated.condition = source{"not " + v.asCondition().within(atom), comparison}
	}
	return negated
}

// And holds where both do.
func And(a, b Value) Value { return connect(a, b, " and ", conjunction, false) }

// Or holds where either does.
func Or(a, b Value) Value { return connect(a, b, " or ", disjunction, true) }

// connect joins booleans by an operator whose result is decided once an operand is decisive.
func connect(a, b Value, operator string, level binding, decisive bool) Value {
	switch {
	case a.constant == decisive, b.constant == !decisive:
		return Boolean(a)
	case b.constant == decisive, a.constant == !decisive:
		return Boolean(b)
	}
	both := If(a, Boolean(b), Literal(false))
	if decisive {
		both = If(a, Literal(true), Boolean(b))
	}
	both.condition = source{a.asCondition().within(level) + operator + b.asCondition().within(level), level}
	return both
}

// Compare compares values as the receiver does, with no conversion of its own.
func Compare(a Value, operator string, b Value) Value {
	if x, ok := a.constant.(string); ok && b.kind == textKind && b.constant != nil && (operator == "==" || operator == "!=") {
		return Literal((x == b.constant) == (operator == "=="))
	}
	compared := call(boolKind, "Compare", a, Literal(operator), b)
	compared.condition = source{a.text + " " + operator + " " + b.text, comparison}
	return compared
}

// Test returns the result of a converter that gives a boolean.
func Test(name string, arguments ...Value) Value { return call(boolKind, name, arguments...) }

// compareAlike first brings the values to a common type, as NCalc does.
func compareAlike(a Value, operator string, b Value) Value {
	either := func(k kind) bool { return a.kind == k || b.kind == k }
	convert := func(v Value) Value { return v }
	switch {
	case a.isNumber() || b.isNumber():
		convert = Number
	case either(timeKind):
		convert = Time
	case either(boolKind):
		convert = Boolean
	case either(textKind) && either(anyKind) && !a.words && !b.words:
		// A payload's 5 equals the text '5'.
		convert = Text
		if operator != "==" && operator != "!=" && (a.constant != nil || b.constant != nil) {
			convert = Number
		}
	}
	return Compare(convert(a), operator, convert(b))
}

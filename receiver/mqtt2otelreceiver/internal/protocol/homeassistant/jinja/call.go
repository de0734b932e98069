package jinja

import "slices"

// maxParameters is that of truncate.
const maxParameters = 4

// arguments holds those of a call, in the order of the parameters.
type arguments struct {
	values [maxParameters]object
	given  [maxParameters]bool
}

// or returns an argument, or its default.
func (a *arguments) or(index int, fallback object) object {
	if a.given[index] {
		return a.values[index]
	}
	return fallback
}

// callable is a filter, a test, a method or a function.
type callable struct {
	// parameters names those after the subject. The first few are required.
	parameters []string
	required   int
	// gathers is true if all arguments are passed as one list.
	gathers bool
	// chooses is true if run returns one of the arguments, and works out the origin itself.
	chooses bool
	run     func(r *Renderer, subject object, args arguments) object
}

// call parses the arguments of a callable. A function has no subject, and takes its first argument for that.
func (p *parser) call(role string, table map[string]callable, name string, subject expression) expression {
	c, known := table[name]
	if !known {
		p.fail("the %s %.40q is not supported", role, name)
		return nil
	}
	positional, named := p.arguments(role == "test" && c.required > 0)
	if subject == nil && len(positional) > 0 {
		subject = positional[0]
		positional = positional[1:]
	}
	if c.gathers {
		positional = []expression{collection(list, positional)}
	}
	bound, fits := c.bind(positional, named)
	if !fits || subject == nil {
		p.fail("the arguments of %q do not fit", name)
	}
	return func(r *Renderer) object {
		o := subject(r)
		latest := o.origin
		var args arguments
		for i, argument := range bound {
			if argument != nil {
				args.values[i] = argument(r)
				args.given[i] = true
				latest = max(latest, args.values[i].origin)
			}
		}
		if !r.spend(stepCost) {
			return object{}
		}
		if c.chooses {
			return c.run(r, o, args)
		}
		return c.run(r, o, args).from(latest)
	}
}

// arguments parses a list in brackets, if there is one. A test may have one argument without them.
func (p *parser) arguments(mayBeBare bool) (positional []expression, named map[string]expression) {
	if !p.accept("(") {
		if mayBeBare {
			positional = append(positional, p.operand())
		}
		return positional, nil
	}
	named = map[string]expression{}
	p.separated(")", func() {
		if !p.peek(1).is("=") {
			positional = append(positional, p.expression())
			return
		}
		name := p.name()
		p.take()
		named[name] = p.expression()
	})
	return positional, named
}

// bind returns an expression or nil for each parameter.
func (c *callable) bind(positional []expression, named map[string]expression) (bound []expression, fits bool) {
	if len(positional) > len(c.parameters) {
		return nil, false
	}
	bound = make([]expression, len(c.parameters))
	copy(bound, positional)
	for name, argument := range named {
		index := slices.Index(c.parameters, name)
		if index < len(positional) {
			return nil, false
		}
		bound[index] = argument
	}
	return bound, !slices.ContainsFunc(bound[:c.required], func(argument expression) bool { return argument == nil })
}

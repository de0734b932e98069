package expr

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// converter is a function that an expression can call.
type converter struct {
	// params names the parameters. An optional one ends in "?", and one that takes a list of values in "[]".
	// In the arguments of the function, the members of that list come after all the others.
	params []string
	nils   nilPolicy
	// bind checks the arguments at compile time, and returns the function to call.
	bind func(*callSite) (function, error)
	// compile is set in place of bind if the converter evaluates its arguments itself.
	compile func(*callSite) (evalFunc, error)
}

// function gets the value of each argument. One that was left out is absent. It must not keep the slice.
type function func(env *Env, args []operand) (operand, error)

type evalFunc func(env *Env) (operand, error)

// nilPolicy says what an absent or null argument does to a call.
type nilPolicy uint8

const (
	// nilIsResult makes the first such argument the result.
	nilIsResult nilPolicy = iota
	// nilInConditions is the same, except that in a condition the function gets it.
	nilInConditions
	// nilMembersSkipped is the same as nilIsResult, except that such members of the list are left out.
	nilMembersSkipped
)

// converters has OTTL's standard converters and ours, which win where they have the same name.
var converters = sync.OnceValue(func() map[string]converter {
	all := standardConverters()
	for _, group := range []map[string]converter{
		mathConverters, logicConverters, lookupConverters, textConverters, patternConverters, timeConverters,
		collectionConverters, queryConverters, xmlConverters, bytesConverters,
	} {
		maps.Copy(all, group)
	}
	return all
})

func params(names ...string) []string { return names }

// always binds a function that needs nothing at compile time.
func always(f function) func(*callSite) (function, error) {
	return func(*callSite) (function, error) { return f, nil }
}

// onFirst adapts a function of the first argument alone.
func onFirst(f func(*Env, value.Value) (value.Value, error)) function {
	return func(env *Env, args []operand) (operand, error) {
		result, err := f(env, args[0].Value)
		return operandOf(result), err
	}
}

func textResult(text string) operand { return operandOf(value.NewText(text)) }

func boolResult(b bool) operand { return operandOf(value.NewBool(b)) }

// errTakes is the error for an argument of the wrong type.
func errTakes(wanted string, got operand) error {
	return fmt.Errorf("takes %s, not %s", wanted, got.kindName())
}

// requireText checks that all the arguments are text.
func requireText(args ...operand) error {
	for _, arg := range args {
		if arg.Kind() != value.Text {
			return errTakes("text", arg)
		}
	}
	return nil
}

// argument is one as it was written. Its name is empty unless it was written as name = value.
type argument struct {
	name string
	node node
}

// callSite is a call that is being compiled.
type callSite struct {
	settings
	budget *value.Budget
	params []string
	// args has a node for each parameter, or nil where an optional one was left out.
	args []node
	// err is the first fault that text or flag found. It is reported in place of the result of bind.
	err error
}

func compileCall(name string, arguments []argument, set settings, budget *value.Budget) (node, error) {
	c, isKnown := converters()[name]
	if !isKnown {
		return nil, errUnknownConverter(name)
	}
	args, err := c.arrange(arguments)
	if err != nil {
		return nil, fmt.Errorf("%s(%s): %w", name, strings.Join(c.params, ", "), err)
	}
	site := &callSite{settings: set, budget: budget, params: c.params, args: args}
	var compiled node
	if c.compile != nil {
		var evaluate evalFunc
		evaluate, err = c.compile(site)
		compiled = &lazyCall{evaluate}
	} else {
		compiled, err = newCall(name, c, site)
	}
	err = cmp.Or(site.err, err)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return compiled, nil
}

func errUnknownConverter(name string) error {
	for known := range converters() {
		if strings.EqualFold(known, name) {
			return fmt.Errorf("undefined function %q; did you mean %s?", name, known)
		}
	}
	return fmt.Errorf("undefined function %.40q", name)
}

// arrange puts the arguments in the order of the parameters.
func (c converter) arrange(arguments []argument) ([]node, error) {
	if len(arguments) > len(c.params) {
		return nil, errors.New("has too many arguments")
	}
	args := make([]node, len(c.params))
	for i, given := range arguments {
		position := i
		if given.name != "" {
			position = slices.IndexFunc(c.params, func(param string) bool { return isSameName(paramName(param), given.name) })
		}
		switch {
		case position < 0:
			return nil, fmt.Errorf("has no parameter %.40s", given.name)
		case args[position] != nil:
			return nil, fmt.Errorf("%s is given twice", paramName(c.params[position]))
		}
		args[position] = given.node
	}
	for i, param := range c.params {
		if args[i] == nil && !strings.HasSuffix(param, "?") {
			return nil, fmt.Errorf("%s is missing", paramName(param))
		}
	}
	return args, nil
}

func paramName(param string) string { return strings.TrimRight(param, "?[]") }

// isSameName lets name_only be written as nameOnly, as OTTL does.
func isSameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
}

func (s *callSite) has(i int) bool { return s.args[i] != nil }

// fixed returns an argument that must be written out in the config. It is absent if it was left out.
func (s *callSite) fixed(i int, kind value.Kind) value.Value {
	if !s.has(i) {
		return value.Value{}
	}
	fixed, isFixed := s.args[i].(*constant)
	if isFixed && fixed.Kind() == kind {
		return fixed.Value
	}
	if s.err == nil {
		s.err = fmt.Errorf("%s must be %s, written out in the rule", paramName(s.params[i]), kind)
	}
	return value.Value{}
}

func (s *callSite) text(i int) string { return s.fixed(i, value.Text).String() }

func (s *callSite) flag(i int) bool { return s.fixed(i, value.Bool).Bool() }

func (s *callSite) texts(i int) []string {
	var texts []string
	for _, member := range s.fixed(i, value.List).Members() {
		texts = append(texts, member.String())
	}
	return texts
}

// choose returns the entry of a table that a fixed argument names.
func choose[T any](s *callSite, i int, table map[string]T) (T, error) {
	name := s.text(i)
	entry, isKnown := table[name]
	if !isKnown {
		return entry, fmt.Errorf("%q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(table)), ", "))
	}
	return entry, nil
}

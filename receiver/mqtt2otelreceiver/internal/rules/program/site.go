package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
)

// site is a place in the config. Its methods note faults and go on, so that one run finds them all.
type site struct {
	*compiler
	*unit
	// entryName names the rule and the item in errors, and entryPath leads to them in the YAML.
	entryName string
	entryPath []string
	// keyPrefix stands before each key.
	keyPrefix string
	scope     expr.Scope
}

// entry returns the place of a rule or an item.
func (s site) entry(name string, path ...string) site {
	s.entryName += name + ": "
	s.entryPath = slices.Concat(s.entryPath, path)
	return s
}

func (s site) within(keyPrefix string) site {
	s.keyPrefix += keyPrefix
	return s
}

func (s site) fault(key, format string, args ...any) {
	s.check(fmt.Errorf("%s: %w", key, fmt.Errorf(format, args...)))
}

// check notes an error that starts with its key.
func (s site) check(err error) {
	if err == nil || s.settings.isLate() {
		return
	}
	key, _, _ := strings.Cut(s.keyPrefix+err.Error(), ": ")
	err = fmt.Errorf("%s%s%w", s.entryName, s.keyPrefix, err)
	switch {
	case s.Line != nil:
		steps := strings.FieldsFunc(key, func(r rune) bool { return strings.ContainsRune(".[] ", r) })
		err = &Fault{File: s.Name, Line: s.Line(slices.Concat(s.entryPath, steps)), Err: err}
	case s.Name != "":
		err = fmt.Errorf("%s: %w", s.Name, err)
	}
	s.errs = append(s.errs, err)
}

// choice returns a value that is one of choices, of which the first is the default.
func (s site) choice(key, value string, choices ...string) string {
	if slices.Contains(choices, value) {
		return value
	}
	if value != "" {
		s.fault(key, "%q is not one of %s", value, strings.Join(choices, ", "))
	}
	return choices[0]
}

// expression returns nil for a key that is not set.
func (s site) expression(key string, source config.Expression) *expr.Expression {
	if source == "" || s.settings.isLate() {
		return nil
	}
	x, err := s.expressions.Expression(source, s.scope)
	if err != nil {
		s.fault(key, "%w", err)
	}
	return x
}

// condition returns nil for a key that is not set.
func (s site) condition(key string, source config.Expression) *expr.Condition {
	if source == "" || s.settings.isLate() {
		return nil
	}
	condition, err := s.expressions.Condition(source, s.scope)
	if err != nil {
		s.fault(key, "%w", err)
	}
	return condition
}

func (s site) part(r *Rule, key string, source config.Expression) Part {
	return r.newPart(key, s.expression(key, source))
}

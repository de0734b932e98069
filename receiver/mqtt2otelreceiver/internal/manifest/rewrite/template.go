package rewrite

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
)

// Template rewrites text with $name and $(expression) in it.
func (s Scope) Template(text manifest.Text) Value { return Join(s.templateParts(text)...) }

// TimeTemplate rewrites a template that gives a time. A lone expression is not made text first, which would cost its fraction.
func (s Scope) TimeTemplate(text manifest.Text) Value {
	parts := slices.DeleteFunc(s.templateParts(text), func(part Value) bool { return part.constant == "" })
	if len(parts) == 1 {
		return Time(parts[0])
	}
	return Time(Join(parts...))
}

func (s Scope) templateParts(text manifest.Text) []Value {
	r := rewriter{Scope: s, at: text.Place}
	if !r.Report.Spend(r.at, stepsPerTemplate+stepsPerParsedByte*len(text.Value)) {
		return nil
	}
	var parts []Value
	for rest := text.Value; rest != "" && r.Report.Spend(r.at, stepsPerTemplatePart); {
		before, after, found := strings.Cut(rest, "$")
		parts = append(parts, Literal(before))
		rest = after
		if !found {
			break
		}
		var part Value
		switch {
		case strings.HasPrefix(rest, "("):
			part, rest = r.embeddedExpression(rest)
		case s.Legacy:
			part, rest = r.longestVariable(rest)
		default:
			part, rest = r.variableUpToSpace(rest)
		}
		parts = append(parts, part)
	}
	return parts
}

// embeddedExpression reads from an opening parenthesis to its partner.
func (r *rewriter) embeddedExpression(text string) (v Value, rest string) {
	var expression []byte
	depth := 1
	quoted := false
	for i := 1; i < len(text); i++ {
		char := text[i]
		switch {
		case char == '\'':
			quoted = !quoted
		case quoted && char == '\\' && i+1 < len(text):
			i++
		case quoted:
		case char == '(':
			depth++
		case char == ')':
			depth--
			if depth == 0 {
				return r.rewrite(r.parse(string(expression))), text[i+1:]
			}
		}
		expression = append(expression, text[i])
	}
	return r.fail("$( is not closed"), ""
}

func (r *rewriter) variableUpToSpace(text string) (v Value, rest string) {
	name, _, _ := strings.Cut(text, " ")
	if name == "" {
		return Literal("$"), text
	}
	v, ok := r.variable(name, false)
	if !ok {
		v = Literal("")
		if r.Filter != "" {
			r.Report.Warnf(r.at, "$%s is empty, since the subscription %q has no such variable", name, r.Filter)
		}
	}
	return v, text[len(name):]
}

// longestVariable is the plain substitution of version 0.7, where a name needs no space after it.
func (r *rewriter) longestVariable(text string) (v Value, rest string) {
	var name string
	for _, pair := range r.Variables {
		if key := pair.Key.Value; len(key) > len(name) && strings.HasPrefix(text, key) {
			name = key
		}
	}
	v, ok := r.variable(name, false)
	if !ok {
		v = Literal("$")
	}
	return v, text[len(name):]
}

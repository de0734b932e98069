package jsonquery

import (
	"cmp"
	"regexp"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type (
	test func(r *run, current value.Value) bool
	// operand gives an absent value for what the RFC calls Nothing.
	operand func(r *run, current value.Value) value.Value
)

func comparison(left operand, operator string, right operand) test {
	if operator[0] == '>' {
		left, right = right, left
	}
	takesLess := operator[0] == '<' || operator[0] == '>'
	return func(r *run, current value.Value) bool {
		a := left(r, current)
		b := right(r, current)
		if !r.spend(stepCost + min(a.Len(), b.Len())/16) {
			return false
		}
		if isLess := takesLess && less(a, b); isLess || len(operator) == 1 {
			return isLess
		}
		equal, err := value.Equal(a, b, r.budget)
		return err == nil && equal != (operator == "!=")
	}
}

func less(a, b value.Value) bool {
	switch {
	case a.Kind() == value.Int && b.Kind() == value.Int:
		return a.Int() < b.Int()
	case a.IsNumber() && b.IsNumber():
		return cmp.Less(a.Float(), b.Float())
	}
	return a.Kind() == value.Text && b.Kind() == value.Text && a.String() < b.String()
}

func onlyMatch(q *Query) operand {
	return func(r *run, current value.Value) value.Value {
		if s := r.summarize(q, current); s.count == 1 {
			return s.last
		}
		return value.Value{}
	}
}

func count(q *Query) operand {
	return func(r *run, current value.Value) value.Value {
		return value.NewInt(int64(r.summarize(q, current).count))
	}
}

func length(of operand) operand {
	return func(r *run, current value.Value) value.Value {
		v := of(r, current)
		switch {
		case v.Kind() == value.Text && r.spend(v.Len()):
			return value.NewInt(int64(utf8.RuneCountInString(v.String())))
		case v.IsContainer():
			var members int64
			selectAll(r, v, func(value.Value) { members++ })
			return value.NewInt(members)
		}
		return value.Value{}
	}
}

// dotOrOther finds the dots of a pattern, and what may hold one that stands for itself.
var dotOrOther = regexp.MustCompile(`\\.|\[(?:\\.|[^\\\]])*\]|\.`)

// goSyntax rewrites an I-Regexp (RFC 9485), in which a dot matches neither kind of line break.
func goSyntax(source string, isWhole bool) string {
	source = dotOrOther.ReplaceAllStringFunc(source, func(found string) string {
		if found == "." {
			return `[^\n\r]`
		}
		return found
	})
	if isWhole {
		return `\A(?:` + source + `)\z`
	}
	return source
}

// patternSource gives the pattern of match() or search(). It gives nil for one that does not compile.
type patternSource func(r *run, current value.Value) *pattern.Regexp

func fixedPattern(source string, isWhole bool, budget *value.Budget) patternSource {
	compiled, _ := pattern.Compile(goSyntax(source, isWhole), budget) // Parse reports a spent budget.
	return func(*run, value.Value) *pattern.Regexp { return compiled }
}

func patternFromPayload(source operand, isWhole bool) patternSource {
	const unitsPerByte = 40
	return func(r *run, current value.Value) *pattern.Regexp {
		text := source(r, current)
		if text.Kind() != value.Text || !r.spend(unitsPerByte*text.Len()) {
			return nil
		}
		compiled, _ := r.patterns.Get(goSyntax(text.String(), isWhole), r.budget) // Select reports a spent budget.
		return compiled
	}
}

// search is false for a pattern that does not compile, as the RFC asks.
func search(subject operand, source patternSource) operand {
	return func(r *run, current value.Value) value.Value {
		text := subject(r, current)
		if text.Kind() != value.Text {
			return value.NewBool(false)
		}
		compiled := source(r, current)
		if compiled == nil {
			return value.NewBool(false)
		}
		matches, _ := compiled.Match(text.String(), r.budget) // Select reports a spent budget.
		return value.NewBool(matches)
	}
}

package expr

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxWidth is the largest width or precision that package fmt takes.
const maxWidth = 1e6

var (
	formatDirective = regexp.MustCompile(`%(?:[-+# .*\d]|\[\d+\])*[^%]?`)
	directivePart   = regexp.MustCompile(`\[\d+\]|\d+|.`)
)

// formatUse is a verb of a format, or the * that takes a width from an argument.
type formatUse struct {
	verb     byte
	argument int
}

// template is a format in which each use has an argument of its own, so that each can get the type that it needs.
type template struct {
	format string
	uses   []formatUse
	// width adds up the widths and precisions that are written out.
	width int
}

// bindFormat stands in for OTTL's Format, which gives a payload's numbers to every verb as doubles.
func bindFormat(site *callSite) (function, error) {
	t := newTemplate(site.text(0))
	return func(env *Env, args []operand) (operand, error) { return t.fill(env, args[1:]) }, nil
}

func newTemplate(format string) template {
	var t template
	next := 0
	readPart := func(part string) string {
		number, err := strconv.Atoi(strings.Trim(part, "[]"))
		switch {
		case err == nil && part[0] == '[':
			next = number - 1
			return ""
		case err == nil:
			t.width += min(number, maxWidth)
		case !strings.ContainsAny(part, "%-+# ."):
			t.uses = append(t.uses, formatUse{verb: part[0], argument: next})
			next++
		}
		return part
	}
	pieces := strings.Split(format, "%%")
	for i, piece := range pieces {
		pieces[i] = formatDirective.ReplaceAllStringFunc(piece, func(directive string) string {
			return directivePart.ReplaceAllStringFunc(directive, readPart)
		})
	}
	t.format = strings.Join(pieces, "%%")
	return t
}

// fill leaves out the values for which the format has no verb, since a list from a payload may be longer.
func (t template) fill(env *Env, given []operand) (operand, error) {
	values := make([]any, 0, len(t.uses))
	width := t.width
	padded := 1
	for _, use := range t.uses {
		if use.argument < 0 || use.argument >= len(given) {
			return operand{}, fmt.Errorf("the format needs more values than the %d given", len(given))
		}
		arg := given[use.argument]
		raw, err := forVerb(env, use.verb, arg)
		if err != nil && arg.IsNoReading() {
			return operandOf(value.NewNull()), nil
		}
		if err != nil {
			return operand{}, err
		}
		if star, isInteger := raw.(int64); isInteger && use.verb == '*' {
			width += int(min(max(star, -star, 0), maxWidth))
		}
		// Under most verbs, a width applies to each of some bytes.
		if arg.Kind() == value.Bytes && !strings.ContainsRune("sqxX", rune(use.verb)) {
			padded += arg.Len()
		}
		if err := env.allocate(2 * arg.Len()); err != nil {
			return operand{}, err
		}
		values = append(values, raw)
	}
	if err := env.allocate(2 * width * padded); err != nil {
		return operand{}, err
	}
	return textResult(fmt.Sprintf(t.format, values...)), nil
}

// forVerb gives an argument the type that a verb needs. Package fmt would write its complaint into the text.
func forVerb(env *Env, verb byte, arg operand) (any, error) {
	wantsDouble := strings.ContainsRune("eEfFgG", rune(verb))
	wantsInteger := strings.ContainsRune("cdoOU*", rune(verb))
	_, isDuration := arg.duration()
	number := env.numberIn(arg.Value)
	switch {
	case arg.Kind() == value.Bytes || arg.Kind() == value.Time || isDuration && !wantsDouble:
		return toOTTL(arg, false), nil
	case wantsDouble && number.IsNumber():
		// Package strconv takes long to write many digits of a very large or small double.
		const unitsPerDouble = 200
		return number.Float(), env.spend(unitsPerDouble + 10*len(number.String()))
	case wantsInteger && number.Whole().Kind() == value.Int:
		return number.Whole().Int(), nil
	case wantsDouble || wantsInteger || verb == 't' && arg.Kind() != value.Bool:
		return nil, fmt.Errorf("%.80q does not fit the verb %%%c", arg.String(), verb)
	case verb == 's' || verb == 'q' || arg.IsContainer() || arg.IsNil():
		return arg.String(), nil
	}
	return toOTTL(arg, true), nil
}

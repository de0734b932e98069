package expr

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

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

func newTemplate(format string, arguments int) template {
	var t template
	next, isReordered := 0, false
	pieces := strings.Split(format, "%%")
	for i, piece := range pieces {
		pieces[i] = formatDirective.ReplaceAllStringFunc(piece, func(directive string) string {
			return directivePart.ReplaceAllStringFunc(directive, func(part string) string {
				switch number, err := strconv.Atoi(strings.Trim(part, "[]")); {
				case err == nil && part[0] == '[':
					next, isReordered = number-1, true
					return ""
				case err == nil:
					t.width += min(number, maxWidth)
				case !strings.ContainsAny(part, "%-+# ."):
					t.uses = append(t.uses, formatUse{part[0], next})
					next++
				}
				return part
			})
		})
	}
	// Package fmt shows the arguments that are left over.
	for ; !isReordered && next < arguments; next++ {
		t.uses = append(t.uses, formatUse{'v', next})
	}
	t.format = strings.Join(pieces, "%%")
	return t
}

// format stands in for OTTL's Format, which gives a payload's numbers to every verb as doubles.
func format(args *struct {
	Format string
	Vals   []getter
},
) (exprFunc, error) {
	t := newTemplate(args.Format, len(args.Vals))
	return func(ctx context.Context, env *Env) (any, error) {
		given := make([]any, len(args.Vals))
		for i, argument := range args.Vals {
			var err error
			if given[i], err = asInteger(argument.Get)(ctx, env); err != nil {
				return nil, err
			}
		}
		return t.fill(env, given)
	}, nil
}

func (t template) fill(env *Env, given []any) (string, error) {
	operands := make([]any, 0, len(t.uses))
	width, padded := t.width, 1
	for _, use := range t.uses {
		if use.argument < 0 || use.argument >= len(given) {
			break
		}
		operand, err := forVerb(env, use.verb, given[use.argument])
		if err != nil {
			return "", err
		}
		if star, isInteger := operand.(int64); isInteger && use.verb == '*' {
			width += int(min(max(star, -star, 0), maxWidth))
		}
		// A width applies to each member of a list, and under most verbs to each of some bytes.
		if raw, isBytes := operand.([]byte); isBytes && !strings.ContainsRune("sqxX", rune(use.verb)) {
			padded += len(raw)
		}
		padded += measure(operand).members
		operands = append(operands, operand)
	}
	if err := env.allocate(2 * width * padded); err != nil {
		return "", err
	}
	return fmt.Sprintf(t.format, operands...), nil
}

// forVerb gives an argument the type that a verb needs. Package fmt would write its complaint into the text.
func forVerb(env *Env, verb byte, raw any) (any, error) {
	wantsDouble, wantsInteger := strings.ContainsRune("eEfFgG", rune(verb)), strings.ContainsRune("cdoOU*", rune(verb))
	switch raw.(type) {
	case pcommon.Map, pcommon.Slice:
		v, err := value.FromAny(raw)
		return v.String(), err
	case string, int64, float64, bool:
	default:
		return raw, nil
	}
	v, _ := value.FromAny(raw) // These types always fit.
	switch number := env.numberIn(v); {
	case verb == 's' && v.Kind() != value.Text:
		return v.String(), nil
	case wantsDouble && number.IsNumber():
		// Many digits of a very large or small double take package strconv long.
		const unitsPerDouble = 200
		return number.Float(), env.spend(unitsPerDouble + 10*len(number.String()))
	case wantsInteger && number.Whole().Kind() == value.Int:
		return number.Whole().Int(), nil
	case wantsDouble || wantsInteger:
		if v.IsNoReading() {
			return env.give(value.NewNull())
		}
		return nil, fmt.Errorf("%.80q does not fit the verb %%%c of Format", v.String(), verb)
	}
	return raw, nil
}

package expr

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Concat and IsInCIDR stand in for OTTL's, which take only a list that is written out.
// Split stands in for OTTL's to write its list at once, and to pay for it first.
var textConverters = map[string]converter{
	"Concat":        {params: params("vals[]", "delimiter"), nils: nilInConditions, bind: always(concat)},
	"IsInCIDR":      {params: params("target", "networks[]"), nils: nilInConditions, bind: bindIsInCIDR},
	"Split":         {params: params("target", "delimiter"), nils: nilInConditions, bind: always(split)},
	"Contains":      {params: params("text", "part"), nils: nilInConditions, bind: always(contains)},
	"Replace":       {params: params("text", "old", "new"), nils: nilInConditions, bind: always(replace)},
	"Format":        {params: params("format", "vals[]"), nils: nilInConditions, bind: bindFormat},
	"ParseKeyValue": {params: params("target", "delimiter?", "pair_delimiter?"), nils: nilInConditions, bind: bindParseKeyValue},
	"Recase":        {params: params("text", "style"), bind: bindRecase},
	"Quantity":      {params: params("text"), bind: always(onFirst(quantity))},
	"ParseScalar":   {params: params("text"), bind: always(onFirst(parseScalar))},
}

func concat(env *Env, args []operand) (operand, error) {
	if err := requireText(args[0]); err != nil {
		return operand{}, err
	}
	delimiter := args[0].String()
	parts := args[1:]
	if err := env.allocate(2 * len(delimiter) * len(parts)); err != nil {
		return operand{}, err
	}
	var joined strings.Builder
	for i, part := range parts {
		text, err := env.asText(part)
		if err != nil {
			return operand{}, err
		}
		if i > 0 {
			joined.WriteString(delimiter)
		}
		joined.WriteString(text)
	}
	return textResult(joined.String()), nil
}

func split(env *Env, args []operand) (operand, error) {
	if err := requireText(args...); err != nil {
		return operand{}, err
	}
	text := args[0].String()
	delimiter := args[1].String()
	if err := env.allocate(memberMemory*strings.Count(text, delimiter) + 2*len(text)); err != nil {
		return operand{}, err
	}
	var parts value.Builder
	parts.Grow(2*len(text) + len(`[""]`))
	parts.Begin(value.List)
	for part := range strings.SplitSeq(text, delimiter) {
		parts.Add(value.NewText(part))
	}
	return operandOf(parts.Value()), nil
}

func bindIsInCIDR(site *callSite) (function, error) {
	if fixed, isFixed := site.args[1].(*constant); isFixed {
		for _, network := range fixed.Members() {
			if _, err := parseNetwork(network); err != nil {
				return nil, err
			}
		}
	}
	return isInCIDR, nil
}

func parseNetwork(v value.Value) (netip.Prefix, error) {
	network, err := netip.ParsePrefix(v.String())
	if err != nil {
		return network, fmt.Errorf("%.80q is not a network such as 10.0.0.0/8", v.String())
	}
	return network, nil
}

func isInCIDR(_ *Env, args []operand) (operand, error) {
	if err := requireText(args[0]); err != nil {
		return operand{}, err
	}
	// A text that is no address gives the zero address, which is in no network.
	address, _ := netip.ParseAddr(args[0].String())
	for _, member := range args[1:] {
		network, err := parseNetwork(member.Value)
		if err != nil || network.Contains(address.Unmap()) {
			return boolResult(true), err
		}
	}
	return boolResult(false), nil
}

func contains(env *Env, args []operand) (operand, error) {
	if args[0].IsNil() || args[1].IsNil() {
		return boolResult(false), nil
	}
	text, textErr := env.asText(args[0])
	part, partErr := env.asText(args[1])
	return boolResult(strings.Contains(text, part)), cmp.Or(textErr, partErr)
}

func replace(env *Env, args []operand) (operand, error) {
	const unitsPerMatch = 4
	if err := requireText(args...); err != nil {
		return operand{}, err
	}
	text := args[0].String()
	old := args[1].String()
	replacement := args[2].String()
	matches := strings.Count(text, old)
	if err := cmp.Or(env.spend(unitsPerMatch*matches), env.allocate(matches*len(replacement))); err != nil {
		return operand{}, err
	}
	return textResult(strings.ReplaceAll(text, old, replacement)), nil
}

// caseStyle is a way to join words.
type caseStyle struct {
	separator                     string
	capitalizeFirst, capitalizeOn bool
}

var caseStyles = map[string]caseStyle{
	"camel":  {capitalizeOn: true},
	"pascal": {capitalizeFirst: true, capitalizeOn: true},
	"snake":  {separator: "_"},
	"kebab":  {separator: "-"},
	"train":  {separator: "-", capitalizeFirst: true, capitalizeOn: true},
}

var wordPattern = regexp.MustCompile(`[^ _.-][^ _.\p{Lu}-]*`)

func bindRecase(site *callSite) (function, error) {
	style, err := choose(site, 1, caseStyles)
	return onFirst(func(_ *Env, v value.Value) (value.Value, error) {
		words := wordPattern.FindAllString(v.String(), -1)
		for i, word := range words {
			words[i] = strings.ToLower(word)
			if i == 0 && style.capitalizeFirst || i > 0 && style.capitalizeOn {
				initial, size := utf8.DecodeRuneInString(words[i])
				words[i] = string(unicode.ToUpper(initial)) + words[i][size:]
			}
		}
		return value.NewText(strings.Join(words, style.separator)), nil
	}), err
}

var numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

func parseScalar(env *Env, v value.Value) (value.Value, error) {
	if v.Kind() != value.Text {
		return v, nil
	}
	trimmed := strings.TrimSpace(v.String())
	switch {
	case strings.EqualFold(trimmed, "true"):
		return value.NewBool(true), nil
	case strings.EqualFold(trimmed, "false"):
		return value.NewBool(false), nil
	case numberPattern.MatchString(trimmed):
		return env.number(value.Separators{}, v)
	}
	return v, nil
}

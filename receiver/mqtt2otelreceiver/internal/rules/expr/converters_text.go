package expr

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/dissect"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var (
	wordPattern   = regexp.MustCompile(`[^ _.-][^ _.\p{Lu}-]*`)
	numberPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
)

type patternArguments struct {
	Text    getter
	Pattern string
}

func textConverters() []factory {
	return []factory{
		newConverter("Contains", contains),
		newConverter("Replace", replace),
		newConverter("Format", format),
		newConverter("Dissect", dissectText),
		newConverter("Recase", recase),
		newConverter("Quantity", func(args *struct{ Text getter }) (exprFunc, error) { return mapValue(args.Text, quantity), nil }),
		newConverter("ParseScalar", func(args *struct{ Text getter }) (exprFunc, error) { return mapValue(args.Text, parseScalar), nil }),
	}
}

func contains(args *struct{ Text, Part ottl.StringLikeGetter[*Env] }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		text, hasText, textErr := args.Text.Get(ctx, env)
		part, hasPart, partErr := args.Part.Get(ctx, env)
		return hasText && hasPart && strings.Contains(text, part), errors.Join(textErr, partErr)
	}, nil
}

func replace(args *struct{ Text, Old, New ottl.StringGetter[*Env] }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		text, textErr := args.Text.Get(ctx, env)
		old, oldErr := args.Old.Get(ctx, env)
		replacement, newErr := args.New.Get(ctx, env)
		if err := errors.Join(textErr, oldErr, newErr); err != nil {
			return nil, err
		}
		const unitsPerMatch = 4
		matches := strings.Count(text, old)
		if err := errors.Join(env.spend(unitsPerMatch*matches), env.allocate(matches*len(replacement))); err != nil {
			return nil, err
		}
		return strings.ReplaceAll(text, old, replacement), nil
	}, nil
}

func dissectText(args *patternArguments) (exprFunc, error) {
	parser, err := dissect.Compile(args.Pattern)
	if err != nil {
		return nil, err
	}
	return mapValue(args.Text, func(env *Env, v value.Value) (value.Value, error) {
		const unitsPerPatternByte = 10
		if err := env.spend(unitsPerPatternByte * len(args.Pattern)); err != nil {
			return v, err
		}
		var captures value.Builder
		captures.Begin(value.Map)
		fields, _ := parser.Match(v.String()) // Text that does not fit has no fields.
		for _, field := range fields {
			captures.Put(field.Name, value.NewText(field.Value))
		}
		return captures.Value(), nil
	}), nil
}

func recase(args *struct {
	Text  getter
	Style string
},
) (exprFunc, error) {
	style, known := map[string]struct {
		separator               string
		capitalFirst, capitalOn bool
	}{
		"camel": {"", false, true}, "pascal": {"", true, true},
		"snake": {"_", false, false}, "kebab": {"-", false, false}, "train": {"-", true, true},
	}[args.Style]
	if !known {
		return nil, fmt.Errorf("%q is not one of camel, pascal, snake, kebab, train", args.Style)
	}
	return mapValue(args.Text, func(_ *Env, v value.Value) (value.Value, error) {
		words := wordPattern.FindAllString(v.String(), -1)
		for i, word := range words {
			words[i] = strings.ToLower(word)
			if i == 0 && style.capitalFirst || i > 0 && style.capitalOn {
				initial, size := utf8.DecodeRuneInString(words[i])
				words[i] = string(unicode.ToUpper(initial)) + words[i][size:]
			}
		}
		return value.NewText(strings.Join(words, style.separator)), nil
	}), nil
}

func parseScalar(env *Env, v value.Value) (value.Value, error) {
	switch trimmed := strings.TrimSpace(v.String()); {
	case v.Kind() != value.Text:
	case strings.EqualFold(trimmed, "true"), strings.EqualFold(trimmed, "false"):
		return value.NewBool(strings.EqualFold(trimmed, "true")), nil
	case numberPattern.MatchString(trimmed):
		return env.number(value.Separators{}, v)
	}
	return v, nil
}

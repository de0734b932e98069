package decode

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern/dissect"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// dissectCost is charged for each byte that is searched for a delimiter.
const dissectCost = 4

var errNoMatch = value.Advise(errors.New("the payload does not match"), "check decode.pattern")

// matcher writes the captures in a text as the members of a map.
type matcher func(w *writer, text string) error

func withPattern(compile func(source string) (matcher, error)) func(config.Decode, Settings) (parser, error) {
	return func(cfg config.Decode, _ Settings) (parser, error) {
		if cfg.Pattern == "" {
			return nil, fmt.Errorf("pattern: is required for the format %s", cfg.Format)
		}
		match, err := compile(cfg.Pattern)
		if errors.Is(err, value.ErrBudget) {
			return nil, errors.New("pattern: is too large once its repeats and names are written out")
		}
		if err != nil {
			return nil, fmt.Errorf("pattern: %w", err)
		}
		return func(p *Payload) (value.Value, error) {
			text, err := p.Text()
			if err != nil {
				return value.Value{}, err
			}
			w := p.newWriter()
			w.begin(value.Map)
			w.fail(match(w, text))
			return w.finish()
		}, nil
	}
}

func compileRegex(source string) (matcher, error) {
	re, err := pattern.Compile(source, value.NewCompileBudget())
	if err != nil {
		return nil, err
	}
	if !re.HasNamedGroup() {
		return nil, errors.New("has no named group, such as (?P<name>...)")
	}
	return func(w *writer, text string) error {
		bounds, err := re.FindIndex(text, w.budget)
		if bounds == nil {
			return cmp.Or(err, errNoMatch)
		}
		for i, name := range re.Names() {
			if start := bounds[2*i]; name != "" && start >= 0 {
				w.put(name, value.NewText(text[start:bounds[2*i+1]]))
			}
		}
		return nil
	}, nil
}

func compileGrok(source string) (matcher, error) {
	library, err := pattern.NewGrokLibrary(nil, true)
	if err != nil {
		return nil, err
	}
	grok, err := library.Compile(source, value.NewCompileBudget())
	return func(w *writer, text string) error {
		captures, err := grok.Find(text, w.budget)
		if err != nil {
			return err
		}
		// There are no captures both for a mismatch and for a match whose captures are all empty.
		if len(captures) == 0 {
			matches, err := grok.Match(text, w.budget)
			if !matches {
				return cmp.Or(err, errNoMatch)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(captures)) {
			w.put(name, captures[name])
		}
		return nil
	}, err
}

func compileDissect(source string) (matcher, error) {
	parser, err := dissect.Compile(source)
	return func(w *writer, text string) error {
		if err := w.budget.Spend(dissectCost * len(text)); err != nil {
			return err
		}
		fields, matches := parser.Match(text)
		if !matches {
			return errNoMatch
		}
		for _, field := range fields {
			w.put(field.Name, value.NewText(field.Value))
		}
		return nil
	}, err
}

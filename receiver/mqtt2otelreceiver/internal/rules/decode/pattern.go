package decode

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/elastic/go-grok"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/dissect"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/regexcost"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// dissectCost is charged for each byte that is searched for a delimiter.
const dissectCost = 4

var errNoMatch = errors.New("the payload does not match decode.pattern")

// matcher writes the captures in a text as the members of a map.
type matcher func(w *writer, text string) error

func withPattern(compile func(pattern string) (matcher, error)) func(config.Decode, Settings) (parser, error) {
	return func(cfg config.Decode, _ Settings) (parser, error) {
		if cfg.Pattern == "" {
			return nil, fmt.Errorf("pattern: is required for the format %s", cfg.Format)
		}
		match, err := compile(cfg.Pattern)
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

func compileRegex(pattern string) (matcher, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	names := re.SubexpNames()
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		return nil, errors.New("has no named group, such as (?P<name>...)")
	}
	meter, err := regexcost.New(pattern)
	return func(w *writer, text string) error {
		if err := meter.Charge(text, w.budget); err != nil {
			return err
		}
		spans := re.FindStringSubmatchIndex(text)
		if spans == nil {
			return errNoMatch
		}
		for i, name := range names {
			if start, end := spans[2*i], spans[2*i+1]; name != "" && start >= 0 {
				w.put(name, value.NewText(text[start:end]))
			}
		}
		return nil
	}, err
}

func compileGrok(pattern string) (matcher, error) {
	parser, err := grok.NewComplete()
	if err == nil {
		err = parser.Compile(pattern, true)
	}
	if err != nil {
		return nil, err
	}
	if !parser.HasCaptureGroups() {
		return nil, errors.New("has no named capture, such as %{NUMBER:name}")
	}
	meter, err := regexcost.ForGrok(parser)
	return func(w *writer, text string) error {
		if err := meter.Charge(text, w.budget); err != nil {
			return err
		}
		captures, err := parser.ParseTypedString(text)
		if err != nil {
			return fmt.Errorf("a capture does not have the type that decode.pattern gives it: %.200s", err.Error())
		}
		// The library gives no captures both for a mismatch and for a match whose captures are all empty.
		if len(captures) == 0 {
			if err := meter.Charge(text, w.budget); err != nil || parser.MatchString(text) {
				return err
			}
			return errNoMatch
		}
		for _, name := range slices.Sorted(maps.Keys(captures)) {
			capture, err := value.FromAny(captures[name])
			w.fail(err)
			w.put(name, capture)
		}
		return nil
	}, err
}

func compileDissect(pattern string) (matcher, error) {
	parser, err := dissect.Compile(pattern)
	return func(w *writer, text string) error {
		if w.spend(dissectCost * len(text)); w.err != nil {
			return w.err
		}
		fields, ok := parser.Match(text)
		if !ok {
			return errNoMatch
		}
		for _, field := range fields {
			w.put(field.Name, value.NewText(field.Value))
		}
		return nil
	}, err
}

package decode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/elastic/go-grok"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/dissect"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

var errNoMatch = errors.New("the payload does not match decode.pattern")

// matcher gives the map of a text's captures.
type matcher func(text string) (value.Value, error)

func preparePattern(compile func(pattern string) (matcher, error)) func(*Decoder, config.Decode, Settings) error {
	return func(d *Decoder, cfg config.Decode, _ Settings) error {
		if cfg.Pattern == "" {
			return fmt.Errorf("pattern: is required for the format %s", cfg.Format)
		}
		match, err := compile(cfg.Pattern)
		if err != nil {
			return fmt.Errorf("pattern: %w", err)
		}
		d.parse = func(payload string) (value.Value, error) { return match(d.Text(payload)) }
		return nil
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
	return func(text string) (value.Value, error) {
		spans := re.FindStringSubmatchIndex(text)
		if spans == nil {
			return value.Value{}, errNoMatch
		}
		var b value.Builder
		b.Begin(value.Map)
		for i, name := range names {
			if start, end := spans[2*i], spans[2*i+1]; name != "" && start >= 0 {
				b.Put(name, value.NewText(text[start:end]))
			}
		}
		return b.Value(), nil
	}, nil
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
	return func(text string) (value.Value, error) {
		captures, err := parser.ParseTypedString(text)
		if err != nil {
			return value.Value{}, err
		}
		if len(captures) == 0 && !parser.MatchString(text) {
			return value.Value{}, errNoMatch
		}
		return value.FromAny(captures)
	}, nil
}

func compileDissect(pattern string) (matcher, error) {
	parser, err := dissect.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return func(text string) (value.Value, error) {
		fields, ok := parser.Match(text)
		if !ok {
			return value.Value{}, errNoMatch
		}
		var b value.Builder
		b.Begin(value.Map)
		for _, field := range fields {
			b.Put(field.Name, value.NewText(field.Value))
		}
		return b.Value(), nil
	}, nil
}

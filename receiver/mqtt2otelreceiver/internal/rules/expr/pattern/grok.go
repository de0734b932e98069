package pattern

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/elastic/go-grok"
	"github.com/elastic/go-grok/patterns"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/regexcost"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// unitsPerGrok pays for a parser's table of named patterns.
	unitsPerGrok         = 40_000
	unitsPerExpandedByte = 20
)

var grokReference = regexp.MustCompile(`%\{(\w+)(?::[\w+.]+(?::\w+)?)?\}`)

// builtIn holds the named patterns that grok.NewComplete knows.
var builtIn = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for _, set := range []map[string]string{
		patterns.Default, patterns.AWS, patterns.Bind9, patterns.Bro, patterns.Exim, patterns.HAProxy, patterns.Httpd,
		patterns.Firewalls, patterns.Java, patterns.Junos, patterns.Maven, patterns.MCollective, patterns.MongoDB,
		patterns.PostgreSQL, patterns.Rails, patterns.Redis, patterns.Ruby, patterns.Squid, patterns.Syslog,
	} {
		maps.Copy(all, set)
	}
	return all
})

// GrokLibrary compiles grok patterns that may use further named patterns.
type GrokLibrary struct {
	own       map[string]string
	namedOnly bool
}

// NewGrokLibrary takes definitions that are written as NAME=pattern. With namedOnly, %{NAME} alone captures nothing.
func NewGrokLibrary(definitions []string, namedOnly bool) (*GrokLibrary, error) {
	l := &GrokLibrary{own: map[string]string{}, namedOnly: namedOnly}
	for _, definition := range definitions {
		name, source, isPair := strings.Cut(definition, "=")
		if !isPair || strings.Contains(name, ":") {
			return nil, fmt.Errorf("%.40q is not a definition such as NAME=pattern", definition)
		}
		l.own[name] = source
	}
	return l, nil
}

// Grok is a compiled grok pattern.
type Grok struct {
	parser *grok.Grok
	meter  *regexcost.Meter
}

// Compile compiles a pattern from the config.
func (l *GrokLibrary) Compile(source string) (*Grok, error) {
	parser, err := grok.NewComplete(l.own)
	if err == nil {
		err = parser.Compile(source, l.namedOnly)
	}
	if err != nil {
		return nil, err
	}
	if l.namedOnly && !parser.HasCaptureGroups() {
		return nil, errors.New("at least 1 named capture group must be supplied in the given regex")
	}
	meter, err := regexcost.ForGrok(parser)
	return &Grok{parser: parser, meter: meter}, err
}

// CompileCharged compiles a pattern from a message.
func (l *GrokLibrary) CompileCharged(source string, budget *value.Budget) (*Grok, error) {
	expanded, err := l.Expand(source, budget)
	if err != nil {
		return nil, err
	}
	if _, err := ChargeCompile(expanded, budget); err != nil {
		return nil, err
	}
	return l.Compile(source)
}

// Expand writes out the named patterns in source. The library does that too, but sets no bound on it.
func (l *GrokLibrary) Expand(source string, budget *value.Budget) (string, error) {
	expanded := source
	for references := 1; references > 0; {
		if err := budget.Spend(unitsPerGrok + unitsPerExpandedByte*len(expanded)); err != nil {
			return "", err
		}
		references = 0
		expanded = grokReference.ReplaceAllStringFunc(expanded, func(reference string) string {
			references++
			name, _, _ := strings.Cut(strings.Trim(reference, "%{}"), ":")
			definition, isOwn := l.own[name]
			if !isOwn {
				definition = builtIn()[name]
			}
			if budget.Allocate(len(definition)) != nil {
				return ""
			}
			return "(" + definition + ")"
		})
		// The library copies the whole pattern for each reference.
		if err := budget.Spend(references * len(expanded) / 4); err != nil {
			return "", err
		}
	}
	return expanded, nil
}

// Find returns the captures of the first match, in the types that the pattern gives them.
func (g *Grok) Find(text string, budget *value.Budget) (map[string]any, error) {
	if err := g.meter.Charge(text, budget); err != nil {
		return nil, err
	}
	return g.parser.ParseTypedString(text)
}

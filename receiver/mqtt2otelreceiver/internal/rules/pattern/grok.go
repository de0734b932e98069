package pattern

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/elastic/go-grok"
	"github.com/elastic/go-grok/patterns"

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
	meter  *meter
}

// Compile charges for compiling source, and then does it.
func (l *GrokLibrary) Compile(source string, budget *value.Budget) (*Grok, error) {
	expanded, err := l.Expand(source, budget)
	if err != nil {
		return nil, err
	}
	instructions, groups, err := ChargeProgram(expanded, budget)
	if err != nil {
		return nil, err
	}
	// A match keeps the positions of all groups for each thread. Few of a grok pattern's instructions have one at a time.
	if err := budget.Allocate(instructions * groups); err != nil {
		return nil, err
	}
	parser, err := grok.NewComplete(l.own)
	if err == nil {
		err = parser.Compile(source, l.namedOnly)
	}
	if err != nil {
		return nil, err
	}
	if l.namedOnly && !parser.HasCaptureGroups() {
		return nil, errors.New("has no named capture, such as %{NUMBER:name}")
	}
	m, err := newMeter(expanded)
	return &Grok{parser: parser, meter: m}, err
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
			name, _, isNamed := strings.Cut(strings.Trim(reference, "%{}"), ":")
			definition, isOwn := l.own[name]
			if !isOwn {
				definition = builtIn()[name]
			}
			if budget.Allocate(len(definition)) != nil {
				return ""
			}
			if l.namedOnly && !isNamed {
				return "(?:" + definition + ")"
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

// Match reports whether the pattern occurs in text.
func (g *Grok) Match(text string, budget *value.Budget) (bool, error) {
	if err := g.meter.charge(text, budget); err != nil {
		return false, err
	}
	return g.parser.MatchString(text), nil
}

// Find returns the captures of the first match that are not empty, in the types that the pattern gives them.
func (g *Grok) Find(text string, budget *value.Budget) (map[string]value.Value, error) {
	if err := g.meter.charge(text, budget); err != nil {
		return nil, err
	}
	found, err := g.parser.ParseTypedString(text)
	if conversion, isConversion := errors.AsType[*strconv.NumError](err); isConversion {
		return nil, fmt.Errorf("the capture %.80q does not have the type that the pattern gives it", conversion.Num)
	}
	if err != nil {
		return nil, errors.New("a capture's type must be int, long, float, double, boolean or string")
	}
	captures := make(map[string]value.Value, len(found))
	for name, raw := range found {
		captures[name], err = value.FromAny(raw)
		if err != nil {
			return nil, err
		}
	}
	return captures, nil
}

package pattern

import (
	"maps"
	"regexp"
	"strings"

	"github.com/elastic/go-grok/patterns"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/regexcost"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

var grokReference = regexp.MustCompile(`%\{(\w+)(?::[\w+.]+(?::\w+)?)?\}`)

// Grok holds the named patterns that the grok library's NewComplete knows, and those of the config.
type Grok map[string]string

// NewGrok takes further definitions, each written as NAME=pattern.
func NewGrok(definitions []string) Grok {
	g := Grok{}
	for _, set := range []map[string]string{
		patterns.Default, patterns.AWS, patterns.Bind9, patterns.Bro, patterns.Exim, patterns.HAProxy, patterns.Httpd,
		patterns.Firewalls, patterns.Java, patterns.Junos, patterns.Maven, patterns.MCollective, patterns.MongoDB,
		patterns.PostgreSQL, patterns.Rails, patterns.Redis, patterns.Ruby, patterns.Squid, patterns.Syslog,
	} {
		maps.Copy(g, set)
	}
	for _, definition := range definitions {
		name, source, _ := strings.Cut(definition, "=")
		g[name] = source
	}
	return g
}

// Meter pays for what the library takes to compile source, and returns what matching with it costs.
// The library sets no bound on what a pattern expands to, so that is found out here first.
func (g Grok) Meter(source string, budget *value.Budget) (*regexcost.Meter, error) {
	const unitsPerExpandedByte = 20
	for references := 1; references > 0; {
		if err := budget.Spend(unitsPerExpandedByte * len(source)); err != nil {
			return nil, err
		}
		references = 0
		source = grokReference.ReplaceAllStringFunc(source, func(reference string) string {
			references++
			name, _, _ := strings.Cut(strings.Trim(reference, "%{}"), ":")
			if budget.Allocate(len(g[name])) != nil {
				return ""
			}
			return "(" + g[name] + ")"
		})
		// The library copies the whole pattern for each reference.
		if err := budget.Spend(references * len(source) / 4); err != nil {
			return nil, err
		}
	}
	if _, err := ChargeCompile(source, budget); err != nil {
		return nil, err
	}
	return regexcost.New(source)
}

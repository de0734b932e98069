// Package pattern has regular expressions that are charged to a budget, also when they come from a message.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode/regexcost"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// What compiling costs. It is done three times: to measure, to meter and to match.
const (
	unitsPerPattern, unitsPerByte = 1000, 200
	// A class such as \pL holds hundreds of ranges.
	unitsPerNamedClass = 100_000
	// To ignore case, the parser visits each character of a range.
	unitsPerASCIIRange, unitsPerWideRange = 3000, 4_000_000
	unitsPerInstruction                   = 600
)

// maxRemembered is the most that a pattern may have cost for a Cache to keep it.
const maxRemembered = 1 << 20

var ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)

// Pattern is a compiled regular expression.
type Pattern struct {
	regexp *regexp.Regexp
	meter  *regexcost.Meter
}

// Compile compiles a pattern from the config.
func Compile(source string) (*Pattern, error) {
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	meter, err := regexcost.New(source)
	return &Pattern{regexp: compiled, meter: meter}, err
}

// Names returns the name of each group, starting with the whole match.
func (p *Pattern) Names() []string { return p.regexp.SubexpNames() }

// Match reports whether the pattern occurs in text.
func (p *Pattern) Match(text string, budget *value.Budget) (bool, error) {
	err := p.meter.Charge(text, budget)
	return err == nil && p.regexp.MatchString(text), err
}

// Find returns the first match and its groups, or nil.
func (p *Pattern) Find(text string, budget *value.Budget) ([]string, error) {
	if err := p.meter.Charge(text, budget); err != nil {
		return nil, err
	}
	return p.regexp.FindStringSubmatch(text), nil
}

// Cache compiles patterns from messages, and remembers the last one. The zero value is ready.
type Cache struct {
	// Translate, if set, rewrites a source for package regexp, in linear time.
	Translate func(source string) string

	source string
	last   *Pattern
}

// Get compiles source, after charging for it.
func (c *Cache) Get(source string, budget *value.Budget) (*Pattern, error) {
	if c.last != nil && source == c.source {
		return c.last, budget.Spend(len(source) / 16)
	}
	before := budget.Spent()
	if err := budget.Spend(unitsPerPattern + unitsPerByte*len(source)); err != nil {
		return nil, err
	}
	source = strings.Clone(source)
	translated := source
	if c.Translate != nil {
		translated = c.Translate(source)
	}
	if _, err := ChargeCompile(translated, budget); err != nil {
		return nil, err
	}
	p, err := Compile(translated)
	if err == nil && budget.Spent()-before <= maxRemembered {
		c.source, c.last = source, p
	}
	return p, err
}

// ChargeCompile pays for compiling source, and returns a bound of the instructions that it compiles to.
func ChargeCompile(source string, budget *value.Budget) (instructions int, err error) {
	instructions, groups, err := ChargeProgram(source, budget)
	if err != nil {
		return 0, err
	}
	// A match keeps the positions of all groups for each instruction that is under way.
	const bytesPerGroup = 32
	return instructions, budget.Allocate(instructions * groups * bytesPerGroup)
}

// ChargeProgram is ChargeCompile without the memory that a match takes.
func ChargeProgram(source string, budget *value.Budget) (instructions, groups int, err error) {
	units := unitsPerByte*len(source) + unitsPerNamedClass*(strings.Count(source, `\p`)+strings.Count(source, `\P`))
	if err := budget.Spend(units); err != nil {
		return 0, 0, err
	}
	if ignoresCase.MatchString(source) {
		perRange := unitsPerASCIIRange
		if strings.Contains(source, `\x{`) || strings.ContainsFunc(source, func(r rune) bool { return r > 0xff }) {
			perRange = unitsPerWideRange
		}
		if err := budget.Spend(perRange * strings.Count(source, "-")); err != nil {
			return 0, 0, err
		}
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return 0, 0, err
	}
	instructions, ranges := measure(parsed)
	if err := budget.Allocate(ranges); err != nil {
		return 0, 0, err
	}
	return instructions, parsed.MaxCap(), budget.Spend(instructions * unitsPerInstruction)
}

// measure bounds the instructions, and the bytes of their character classes, once repeats are written out.
func measure(re *syntax.Regexp) (instructions, classBytes int) {
	instructions = 2 + len(re.Sub)
	if re.Op == syntax.OpLiteral {
		instructions += len(re.Rune)
	}
	classBytes = 16 * len(re.Rune)
	for _, sub := range re.Sub {
		subInstructions, subClassBytes := measure(sub)
		instructions, classBytes = instructions+subInstructions, classBytes+subClassBytes
	}
	if re.Op == syntax.OpRepeat {
		times := max(re.Min, re.Max, 1)
		return instructions * times, classBytes * times
	}
	return instructions, classBytes
}

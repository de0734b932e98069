// Package pattern has regular expressions and grok patterns whose compiling and searching is charged to a budget.
// A compiled one is safe for use by several goroutines.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// What compiling costs. It is done three times: to find the cost, to meter and to match.
const (
	unitsPerPattern     = 1000
	unitsPerByte        = 200
	unitsPerInstruction = 600
	// A class such as \pL holds hundreds of ranges.
	unitsPerNamedClass = 100_000
	// To ignore case, the parser visits each character of a range.
	unitsPerASCIIRange = 3000
	unitsPerWideRange  = 4_000_000
)

// A Cache keeps at most maxCached patterns, each of which cost at most maxCachedCost.
const (
	maxCached     = 32
	maxCachedCost = 1 << 20
)

var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	// wideRangeEnd is the end of a range that may span much of Unicode.
	wideRangeEnd = regexp.MustCompile(`-(?:\\x\{|[^\x00-\xff])`)
)

// Regexp is a compiled regular expression.
type Regexp struct {
	regexp *regexp.Regexp
	meter  *meter
}

// Compile charges for compiling source, and then does it.
func Compile(source string, budget *value.Budget) (*Regexp, error) {
	if _, err := ChargeCompile(source, budget); err != nil {
		return nil, err
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	m, err := newMeter(source)
	return &Regexp{regexp: compiled, meter: m}, err
}

// Names returns the name of each group, starting with the whole match.
func (r *Regexp) Names() []string { return r.regexp.SubexpNames() }

// HasNamedGroup reports whether any group has a name.
func (r *Regexp) HasNamedGroup() bool {
	return slices.ContainsFunc(r.Names(), func(name string) bool { return name != "" })
}

// Match reports whether the pattern occurs in text.
func (r *Regexp) Match(text string, budget *value.Budget) (bool, error) {
	if err := r.meter.charge(text, budget); err != nil {
		return false, err
	}
	return r.regexp.MatchString(text), nil
}

// Find returns the first match and its groups, or nil.
func (r *Regexp) Find(text string, budget *value.Budget) ([]string, error) {
	if err := r.meter.charge(text, budget); err != nil {
		return nil, err
	}
	return r.regexp.FindStringSubmatch(text), nil
}

// FindIndex is Find, but returns the start and end of each group. Both are -1 for a group that took no part in the match.
func (r *Regexp) FindIndex(text string, budget *value.Budget) ([]int, error) {
	if err := r.meter.charge(text, budget); err != nil {
		return nil, err
	}
	return r.regexp.FindStringSubmatchIndex(text), nil
}

// Cache compiles patterns from messages, and remembers a few. It is for one goroutine. The zero value is ready.
type Cache struct {
	known map[string]*Regexp
}

// Get is Compile for a source that may have come before.
func (c *Cache) Get(source string, budget *value.Budget) (*Regexp, error) {
	if compiled, isKnown := c.known[source]; isKnown {
		return compiled, budget.Spend(len(source) / 16)
	}
	// The copy keeps the cache from holding on to the payload.
	source = strings.Clone(source)
	before := budget.Spent()
	compiled, err := Compile(source, budget)
	if err != nil || budget.Spent()-before > maxCachedCost {
		return compiled, err
	}
	if c.known == nil || len(c.known) == maxCached {
		c.known = map[string]*Regexp{}
	}
	c.known[source] = compiled
	return compiled, nil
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
	namedClasses := strings.Count(source, `\p`) + strings.Count(source, `\P`)
	if err := budget.Spend(unitsPerPattern + unitsPerByte*len(source) + unitsPerNamedClass*namedClasses); err != nil {
		return 0, 0, err
	}
	if ignoresCase.MatchString(source) {
		wideRanges := len(wideRangeEnd.FindAllStringIndex(source, -1))
		if err := budget.Spend(unitsPerASCIIRange*strings.Count(source, "-") + unitsPerWideRange*wideRanges); err != nil {
			return 0, 0, err
		}
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return 0, 0, err
	}
	instructions, classBytes := measure(parsed)
	if err := budget.Allocate(classBytes); err != nil {
		return 0, 0, err
	}
	if err := budget.Spend(instructions * unitsPerInstruction); err != nil {
		return 0, 0, err
	}
	return instructions, parsed.MaxCap(), budget.Spend(onePassCost(parsed))
}

// onePassCost is for the analysis that package regexp makes of a short pattern that starts with ^.
// For each branch, it merges the characters that may follow at every later branch.
func onePassCost(re *syntax.Regexp) int {
	const maxOnePass = 1000
	program, err := syntax.Compile(re.Simplify())
	if err != nil || len(program.Inst) >= maxOnePass || program.StartCond()&syntax.EmptyBeginText == 0 {
		return 0
	}
	branches := 0
	bounds := map[rune]bool{}
	for _, inst := range program.Inst {
		if inst.Op == syntax.InstAlt {
			branches++
		}
		for _, bound := range inst.Rune {
			bounds[bound] = true
		}
	}
	return 2 * branches * branches * min(len(bounds), branches)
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
		instructions += subInstructions
		classBytes += subClassBytes
	}
	if re.Op == syntax.OpRepeat {
		times := max(re.Min, re.Max, 1)
		return instructions * times, classBytes * times
	}
	return instructions, classBytes
}

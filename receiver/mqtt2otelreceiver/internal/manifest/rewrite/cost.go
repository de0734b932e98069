package rewrite

import (
	"regexp/syntax"
	"strings"
)

// The steps that rewriting takes, as manifest.Report.Spend counts them.
const (
	// StepsPerCompiledByte is the cost of OTTL that is compiled, and of a config that is printed and checked.
	StepsPerCompiledByte = 100
	stepsPerParsedByte   = 16
	stepsPerCompilation  = 10_000
	stepsPerTemplate     = 100
	stepsPerTemplatePart = 1000
	stepsPerInstruction  = 30
	stepsPerClassRune    = 10
	// stepsPerGrokName is the cost of one of the larger named patterns, such as IP.
	stepsPerGrokName = 40_000
)

// Cache keeps the subscriptions of a manifest from paying for the same work again.
type Cache struct {
	// compiled holds the calls that are known to compile.
	compiled map[string]bool
	// patternSteps has the cost of each pattern.
	patternSteps map[string]int
}

// NewCache returns an empty Cache.
func NewCache() *Cache { return &Cache{compiled: map[string]bool{}, patternSteps: map[string]int{}} }

// payForPattern counts a pattern, which can compile to far more than its length.
// It reports whether the pattern is new, and may be compiled to check it.
func (r *rewriter) payForPattern(pattern string) bool {
	steps, known := r.Cache.patternSteps[pattern]
	if !known {
		steps = strings.Count(pattern, "%{") * stepsPerGrokName
		// Whoever compiles the pattern reports a bad one.
		if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
			steps += stepsToCompile(parsed)
		}
		r.Cache.patternSteps[pattern] = steps
	}
	r.Uses.PatternSteps += steps
	return !known && r.Report.Spend(r.at, steps)
}

// stepsToCompile recurses at most 1,000 deep, which is the limit of package syntax.
func stepsToCompile(re *syntax.Regexp) int {
	steps := stepsPerInstruction + len(re.Rune)*stepsPerClassRune
	for _, sub := range re.Sub {
		steps += stepsToCompile(sub) * max(1, re.Min, re.Max)
	}
	return steps
}

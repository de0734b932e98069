// Package regexcost charges a search by package regexp to a budget before it runs, since it cannot be stopped.
package regexcost

import (
	"errors"
	"reflect"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/elastic/go-grok"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

const (
	// stepCost is charged for one instruction of the pattern at one place in the text.
	stepCost = 4
	// capturesPerUnit adds to stepCost, since a step may copy the positions of all groups.
	capturesPerUnit = 32
	// maxEstimate is the most that is charged without counting the steps.
	maxEstimate = 1 << 22
)

// Meter knows what one pattern costs.
type Meter struct {
	program  *syntax.Prog
	stepCost int
}

// New returns the Meter for a pattern as regexp.Compile takes it.
func New(pattern string) (*Meter, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	return &Meter{program: program, stepCost: stepCost + program.NumCap/capturesPerUnit}, nil
}

// ForGrok returns the Meter for a parser that has compiled its pattern.
func ForGrok(parser *grok.Grok) (*Meter, error) {
	// The library does not export the regular expression that the pattern expands to.
	if re := reflect.ValueOf(parser).Elem().FieldByName("re"); re.Kind() == reflect.Pointer && !re.IsNil() {
		if pattern := re.Elem().FieldByName("expr"); pattern.Kind() == reflect.String {
			return New(pattern.String())
		}
	}
	return nil, errors.New("the grok library does not show its expanded pattern")
}

// Charge pays for finding the first match in text. At worst that takes the size of the pattern times the size
// of the text. Most of a large pattern is idle at any one place, so for a long text the steps are counted.
func (m *Meter) Charge(text string, budget *value.Budget) error {
	if estimate := m.stepCost * len(m.program.Inst) * (len(text) + 1); estimate <= maxEstimate {
		return budget.Spend(estimate)
	}
	s := search{program: m.program, isAnchored: m.program.StartCond()&syntax.EmptyBeginText != 0, visitedAt: make([]int, len(m.program.Inst))}
	for before := rune(-1); ; {
		current, size := utf8.DecodeRuneInString(text)
		if size == 0 {
			current = -1
		}
		// Counting takes about half as long as the search.
		steps := s.advance(before, current)
		if err := budget.Spend(steps * (m.stepCost + stepCost/2)); err != nil || size == 0 || s.isOver() {
			return err
		}
		before, text = current, text[size:]
	}
}

// search follows the threads of package regexp's matcher, without their captures.
type search struct {
	program    *syntax.Prog
	isAnchored bool
	// threads wait at the current place, in order of preference. next gathers those for the place after.
	threads, next []uint32
	// visitedAt holds, for each instruction, the last place at which it ran. Places count from 1.
	visitedAt []int
	place     int
	steps     int
	hasMatch  bool
}

// advance runs all threads at the place between two characters, and returns the steps that took.
func (s *search) advance(before, current rune) int {
	if !s.hasMatch && (s.place == 0 || !s.isAnchored) {
		s.threads = append(s.threads, uint32(s.program.Start))
	}
	s.place, s.steps = s.place+1, 1
	context := syntax.EmptyOpContext(before, current)
	for _, pc := range s.threads {
		// A match ends the threads that are less preferred.
		if s.run(pc, context, current) {
			s.hasMatch = true
			break
		}
	}
	s.threads, s.next = s.next, s.threads[:0]
	return s.steps
}

// run follows a thread until it needs the next character, and reports whether it found a match.
func (s *search) run(pc uint32, context syntax.EmptyOp, current rune) bool {
	for s.visitedAt[pc] != s.place {
		s.visitedAt[pc] = s.place
		s.steps++
		inst := &s.program.Inst[pc]
		pc = inst.Out
		switch inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
			return false
		case syntax.InstNop, syntax.InstCapture:
		case syntax.InstAlt, syntax.InstAltMatch:
			if s.run(inst.Out, context, current) {
				return true
			}
			pc = inst.Arg
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context != 0 {
				return false
			}
		default:
			if inst.MatchRune(current) {
				s.next = append(s.next, inst.Out)
			}
			return false
		}
	}
	return false
}

func (s *search) isOver() bool { return len(s.threads) == 0 && (s.hasMatch || s.isAnchored) }

// Package regexcost charges a search by package regexp to a budget before it runs, since it cannot be stopped.
package regexcost

import (
	"errors"
	"reflect"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/elastic/go-grok"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// What a search costs, together with the counting of its steps.
const (
	// placeCost is charged for each place in the text, and branchCost for each instruction that runs there.
	placeCost, branchCost = 6, 2
	// characterCost is for an instruction that tests a character. It is charged twice for a class of over smallClass bounds.
	characterCost, smallClass = 5, 16
	// capturesPerUnit adds to characterCost, since the positions of all groups are copied for such a test.
	capturesPerUnit = 64
	// startCost pays for the memory of a count, with a unit for every instructionsPerUnit.
	startCost, instructionsPerUnit = 50, 4
	// estimatedUpTo is how much of the budget may go on worst cases, which spare ordinary messages the counting.
	estimatedUpTo = 1 << 23
)

// Meter knows what one pattern costs.
type Meter struct {
	program *syntax.Prog
	// prefix is the text with which every match starts.
	prefix string
	// costs has that of each instruction, and worst is the most that one place can cost.
	costs []int
	worst int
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
	m := &Meter{program: program, costs: make([]int, len(program.Inst)), worst: placeCost}
	m.prefix, _ = program.Prefix()
	for pc, inst := range program.Inst {
		switch {
		case len(inst.Rune) > smallClass:
			m.costs[pc] = 2*characterCost + program.NumCap/capturesPerUnit
		case len(inst.Rune) > 0 || inst.Op == syntax.InstMatch:
			m.costs[pc] = characterCost + program.NumCap/capturesPerUnit
		default:
			m.costs[pc] = branchCost
		}
		m.worst += m.costs[pc]
	}
	return m, nil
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
// of the text. Most of a pattern is idle at any one place, so once the work adds up the steps are counted.
func (m *Meter) Charge(text string, budget *value.Budget) error {
	if estimate := m.worst * (len(text) + 1); budget.Spent()+estimate <= estimatedUpTo {
		return budget.Spend(estimate)
	}
	if err := budget.Spend(startCost + len(m.costs)/instructionsPerUnit); err != nil {
		return err
	}
	s := search{Meter: m, isAnchored: m.program.StartCond()&syntax.EmptyBeginText != 0, visitedAt: make([]int, len(m.costs))}
	for before := rune(-1); ; {
		if len(s.threads) == 0 && m.skipsToPrefix(text) {
			skipped, _, found := strings.Cut(text, m.prefix)
			if err := budget.Spend(len(skipped) * (1 + len(m.prefix)/64)); err != nil || !found {
				return err
			}
			text = text[len(skipped):]
		}
		current, size := utf8.DecodeRuneInString(text)
		if size == 0 {
			current = -1
		}
		if err := budget.Spend(s.advance(before, current)); err != nil || size == 0 || s.isOver() {
			return err
		}
		before, text = current, text[size:]
	}
}

// skipsToPrefix reports whether package regexp, with no thread under way, goes straight to the prefix's next place.
// It does not if the second character is the one that the prefix starts with.
func (m *Meter) skipsToPrefix(text string) bool {
	_, first := utf8.DecodeRuneInString(text)
	second, _ := utf8.DecodeRuneInString(text[first:])
	start, _ := utf8.DecodeRuneInString(m.prefix)
	return m.prefix != "" && second != start
}

// search follows the threads of package regexp's matcher, without their captures.
type search struct {
	*Meter
	isAnchored bool
	// threads wait at the current place, in order of preference. next gathers those for the place after.
	threads, next []uint32
	// visitedAt holds, for each instruction, the last place at which it ran. Places count from 1.
	visitedAt []int
	place     int
	cost      int
	hasMatch  bool
}

// advance runs all threads at the place between two characters, and returns what that cost.
func (s *search) advance(before, current rune) int {
	if !s.hasMatch && (s.place == 0 || !s.isAnchored) {
		s.threads = append(s.threads, uint32(s.program.Start))
	}
	s.place, s.cost = s.place+1, placeCost
	context := syntax.EmptyOpContext(before, current)
	for _, pc := range s.threads {
		// A match ends the threads that are less preferred.
		if s.run(pc, context, current) {
			s.hasMatch = true
			break
		}
	}
	s.threads, s.next = s.next, s.threads[:0]
	return s.cost
}

// run follows a thread until it needs the next character, and reports whether it found a match.
func (s *search) run(pc uint32, context syntax.EmptyOp, current rune) bool {
	for s.visitedAt[pc] != s.place {
		s.visitedAt[pc] = s.place
		s.cost += s.costs[pc]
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

package pattern

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// What a search costs, together with the counting of its steps.
const (
	// placeCost is charged for each place in the text, and branchCost for each instruction that runs there.
	placeCost  = 6
	branchCost = 2
	// characterCost is for an instruction that tests a character. It is charged twice for a class of over smallClass bounds.
	characterCost = 5
	smallClass    = 16
	// capturesPerUnit adds to characterCost, since the positions of all groups are copied for such a test.
	capturesPerUnit = 64
	// startCost pays for the memory of a count, with a unit for every instructionsPerUnit.
	startCost           = 50
	instructionsPerUnit = 4
	// estimatedUpTo is how much of the budget may go on worst cases, which spare small searches the counting.
	// It is small, so that what a rule has spent stays close to the time that it took.
	estimatedUpTo = 1 << 17
)

// meter charges for a search by package regexp before it runs, since a search cannot be stopped.
type meter struct {
	program *syntax.Prog
	// prefix is the text with which every match starts.
	prefix string
	// costs has that of each instruction, and worst is the most that one place can cost.
	costs []int
	worst int
}

// newMeter returns the meter for a pattern as regexp.Compile takes it.
func newMeter(pattern string) (*meter, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	m := &meter{program: program, costs: make([]int, len(program.Inst)), worst: placeCost}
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

// charge pays for finding the first match in text. At worst that takes the size of the pattern times the size
// of the text. Most of a pattern is idle at any one place, so once the work adds up the steps are counted.
func (m *meter) charge(text string, budget *value.Budget) error {
	if estimate := m.worst * (len(text) + 1); budget.Spent()+estimate <= estimatedUpTo {
		return budget.Spend(estimate)
	}
	if err := budget.Spend(startCost + len(m.costs)/instructionsPerUnit); err != nil {
		return err
	}
	s := search{meter: m, isAnchored: m.program.StartCond()&syntax.EmptyBeginText != 0, visitedAt: make([]int, len(m.costs))}
	before := rune(-1)
	for {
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
		cost := s.advance(before, current)
		if err := budget.Spend(cost); err != nil || size == 0 || s.isOver() {
			return err
		}
		before = current
		text = text[size:]
	}
}

// skipsToPrefix reports whether package regexp, with no thread under way, goes straight to the prefix's next place.
// It does not if the second character is the one that the prefix starts with.
func (m *meter) skipsToPrefix(text string) bool {
	_, first := utf8.DecodeRuneInString(text)
	second, _ := utf8.DecodeRuneInString(text[first:])
	start, _ := utf8.DecodeRuneInString(m.prefix)
	return m.prefix != "" && second != start
}

// search follows the threads of package regexp's matcher, without their captures.
type search struct {
	*meter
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
	s.place++
	s.cost = placeCost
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

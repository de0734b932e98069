package metricname

import "strings"

// maxScreened bounds the metrics that a Screen remembers. With names of 255 bytes, they take about 16 MiB.
const maxScreened = 1 << 14

// maxUnitLength bounds the unit of a metric that a Screen remembers.
const maxUnitLength = 64

// Screen spares ordinary messages the work of Ambiguous, at the cost of one lookup for each name.
// What it remembers never changes a result. The zero value is ready for use by one goroutine.
type Screen struct {
	suspects map[Metric]bool
	// owners has the first name that was seen with each form.
	owners map[string]string
	// resets counts the times that it was full.
	resets int
}

// Memo is a Screen's answer for one metric. Whoever keeps data for that metric anyway can save the lookup with it.
type Memo struct {
	isSet, isSuspect bool
	resets           int
}

// Recall is Suspect for a metric that has a memo of its own.
func (s *Screen) Recall(memo *Memo, m Metric) bool {
	if !memo.isSet || memo.resets != s.resets {
		*memo = Memo{isSet: true, resets: s.resets}
		memo.isSuspect = s.Suspect(m)
	}
	return memo.isSuspect
}

// Suspect must be called for the metrics of a message in turn. If it is false for all of them, Ambiguous would find none.
func (s *Screen) Suspect(m Metric) bool {
	isSuspect, isKnown := s.suspects[m]
	if isKnown {
		return isSuspect
	}
	if len(m.Unit) > maxUnitLength {
		return true
	}
	if len(s.suspects) == maxScreened {
		// The earlier names of this message are forgotten too, so it needs the full check.
		*s = Screen{resets: s.resets + 1}
		return true
	}
	if s.suspects == nil {
		s.suspects = map[Metric]bool{}
		s.owners = map[string]string{}
	}
	// The text may be a piece of a payload, all of which the map would keep in memory.
	m.Name = strings.Clone(m.Name)
	m.Unit = strings.Clone(m.Unit)
	isSuspect = isLossy(m.Name) || !s.claim(m)
	s.suspects[m] = isSuspect
	return isSuspect
}

// claim makes a metric the owner of its forms, and reports false if another name has one of them.
func (s *Screen) claim(m Metric) bool {
	for _, form := range m.forms() {
		owner, isTaken := s.owners[form]
		if isTaken && owner != m.Name {
			return false
		}
		s.owners[form] = m.Name
	}
	return true
}

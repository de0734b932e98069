package sparkplug

import "time"

const (
	// maxOrdinaryGap is the most numbers that can be skipped without the suspicion that the node has started to count anew.
	maxOrdinaryGap = 32
	// recentNumbers is how far back a repeated or late message is recognized by its number alone. It divides 256.
	recentNumbers = 32
	// maxClockLead is how far a late message's time may lead that of the newest, since a node's threads stamp and number in any order.
	maxClockLead = 30 * time.Second

	// A node's pace is measured over at least paceNumbers numbers and paceTime, so that it evens out bursts.
	paceNumbers = 32
	paceTime    = 10 * time.Second
	// minPaceTime keeps the few messages that follow a birth at once from looking like a fast pace.
	minPaceTime = time.Second
)

// order is where a message stands among the others of its node.
type order uint8

const (
	// inOrder is also for a message whose place cannot be told.
	inOrder order = iota
	repeatedOrLate
	afterGap
	afterMissedBirth
)

// numbered is a message with a sequence number.
type numbered struct {
	seq uint8
	// checksum is of the payload, and is never 0.
	checksum uint32
	// sent is the payload's own time or 0, and arrived the receiver's. Both are epoch milliseconds.
	sent, arrived int64
	isBirth       bool
}

// mark is a point in a node's run of messages.
type mark struct {
	// Count is the numbers that the node has used for data since its birth.
	Count         int64
	Sent, Arrived int64
}

// sequence follows the numbers of one node. Its fields are exported for encoding/binary.
type sequence struct {
	IsStarted bool
	Last      uint8
	// Checksums holds those of the recent messages by number, with 0 for one that was skipped.
	Checksums [recentNumbers]uint32
	// BirthSent is the time of the first message, which is usually the birth.
	BirthSent int64
	// The pace is measured from PaceFrom to Newest. PaceNext becomes PaceFrom when it is far enough back.
	PaceFrom, PaceNext, Newest mark
}

// follow places a message, and moves on to it unless it is repeated or late.
func (s *sequence) follow(m numbered) order {
	if !s.IsStarted {
		s.start(m)
		return inOrder
	}
	skipped := int(m.seq - s.Last - 1)
	skipsZero := int(s.Last)+skipped > 255
	switch {
	case skipped == 0:
		s.advance(m, 0)
		return inOrder
	case skipped > maxOrdinaryGap && s.isRepeatedOrLate(m):
		return repeatedOrLate
	case skipped > maxOrdinaryGap && skipsZero && float64(skipped) > 2*s.expectedUntil(m):
		s.start(m)
		return afterMissedBirth
	}
	s.advance(m, skipped)
	return afterGap
}

func (s *sequence) start(m numbered) {
	first := mark{Sent: m.sent, Arrived: m.arrived}
	*s = sequence{IsStarted: true, Last: m.seq, BirthSent: m.sent, PaceFrom: first, PaceNext: first, Newest: first}
	// No number before the first was skipped, so none of them can come late.
	for i := range s.Checksums {
		s.Checksums[i] = m.checksum
	}
}

func (s *sequence) advance(m numbered, skipped int) {
	for back := 1; back <= min(skipped, recentNumbers); back++ {
		s.Checksums[(m.seq-uint8(back))%recentNumbers] = 0
	}
	s.Checksums[m.seq%recentNumbers] = m.checksum
	s.Last = m.seq

	s.Newest = mark{Count: s.Newest.Count, Sent: m.sent, Arrived: m.arrived}
	// Births come in one burst, which says nothing of the pace of the data.
	if !m.isBirth {
		s.Newest.Count += int64(skipped) + 1
	}
	elapsed := max(s.Newest.Arrived-s.PaceNext.Arrived, s.Newest.Sent-s.PaceNext.Sent)
	if s.Newest.Count-s.PaceNext.Count >= paceNumbers && elapsed >= paceTime.Milliseconds() {
		s.PaceFrom = s.PaceNext
		s.PaceNext = s.Newest
	}
}

// isRepeatedOrLate tells an old message from one that has its number because the node has started to count anew.
func (s *sequence) isRepeatedOrLate(m numbered) bool {
	// A time from before the birth is that of a clock that was reset, and says nothing of the order.
	if m.sent != 0 && s.BirthSent <= m.sent && m.sent < s.Newest.Sent {
		return true
	}
	if s.Last-m.seq >= recentNumbers {
		return false
	}
	seen := &s.Checksums[m.seq%recentNumbers]
	if *seen == 0 && m.sent-s.Newest.Sent <= maxClockLead.Milliseconds() {
		*seen = m.checksum
	}
	return *seen == m.checksum
}

// expectedUntil returns how many messages the node would have sent at its recent pace, between its newest one and m.
// It goes by the node's own clock if that runs, because a backlog arrives faster than it was sent.
func (s *sequence) expectedUntil(m numbered) float64 {
	measured := s.Newest.Arrived - s.PaceFrom.Arrived
	silence := m.arrived - s.Newest.Arrived
	if s.PaceFrom.Sent != 0 && s.PaceFrom.Sent <= s.Newest.Sent && s.Newest.Sent < m.sent {
		measured = s.Newest.Sent - s.PaceFrom.Sent
		silence = m.sent - s.Newest.Sent
	}
	count := s.Newest.Count - s.PaceFrom.Count
	return float64(count) * float64(silence) / float64(max(measured, minPaceTime.Milliseconds()))
}

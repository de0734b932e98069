package wire

import (
	"hash/maphash"
	"sync/atomic"
)

var seed = maphash.MakeSeed()

// Session is the client's state that outlives a connection. It belongs to the goroutine that reads.
type Session struct {
	// unreleased has the QoS 2 messages that await PUBREL, by packet ID, so at most 65,535.
	// A digest tells a repeat from a new message of a broker that crashed and reuses the ID.
	unreleased map[uint16]uint64
	hadMessage atomic.Bool
}

// HadMessage reports whether any message has come. Any goroutine may call it.
func (s *Session) HadMessage() bool {
	return s.hadMessage.Load()
}

// receive notes a message, and reports whether it repeats one of QoS 2.
func (s *Session) receive(p *Publish) bool {
	if !s.hadMessage.Load() {
		s.hadMessage.Store(true)
	}
	if p.Message.QoS != 2 {
		return false
	}
	if s.unreleased == nil {
		s.unreleased = map[uint16]uint64{}
	}
	digest := maphash.Comparable(seed, [2]string{p.Message.Topic, p.Message.Payload})
	before, held := s.unreleased[p.Receipt.id]
	s.unreleased[p.Receipt.id] = digest
	return held && before == digest
}

func (s *Session) release(id uint16) {
	delete(s.unreleased, id)
}

func (s *Session) renew() {
	clear(s.unreleased)
}

// TurnAway is for Settings.Receive to call with a message that it does not take.
// The broker will send it again, and that must not pass for a repeat.
func (p *Publish) TurnAway() {
	if p.Receipt.qos == 2 && !p.Repeat {
		p.Receipt.conn.session.release(p.Receipt.id)
	}
}

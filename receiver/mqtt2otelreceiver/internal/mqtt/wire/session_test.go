package wire

import (
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

func receiptFor(id uint16, payload string) message.Receipt {
	return message.Receipt{PacketID: id, QoS: 1, Digest: digest(&message.Message{Topic: "button", Payload: payload})}
}

func TestTheDigestIsTheSameInEveryProcess(t *testing.T) {
	assert.Equal(t, xxhash.Sum64String("a/b\x00on"), digest(&message.Message{Topic: "a/b", Payload: "on"}))
}

func TestWhatCountsAsARedeliveryAtQoS1(t *testing.T) {
	pressed := receiptFor(7, "pressed")
	acknowledge := func(s *Session) { s.markAcknowledged([]message.Receipt{pressed}, time.Now()) }
	reuse := func(s *Session) {
		acknowledge(s)
		s.receive(new(pressed), false)
	}
	for name, tc := range map[string]struct {
		between         func(*Session)
		next            message.Receipt
		duplicate, want bool
	}{
		"it still waits":               {func(*Session) {}, pressed, true, true},
		"its acknowledgement was lost": {acknowledge, pressed, true, true},
		"no DUP flag":                  {acknowledge, pressed, false, false},
		"another payload":              {acknowledge, receiptFor(7, "released"), true, false},
		"another packet ID":            {acknowledge, receiptFor(8, "pressed"), true, false},
		"a new session":                {(*Session).Reset, pressed, true, false},
		"it was turned away":           {func(s *Session) { s.forget(7) }, pressed, true, false},
		"it waits under a reused ID":   {reuse, pressed, true, true},
		"the broker answered a much later ping": {func(s *Session) {
			acknowledge(s)
			s.notePong(time.Now().Add(2 * confirmAfter))
		}, pressed, true, false},
		"the broker reuses free IDs": {func(s *Session) {
			reuse(s)
			acknowledge(s)
		}, pressed, true, false},
	} {
		var s Session
		require.False(t, s.receive(new(pressed), false))
		tc.between(&s)
		assert.Equal(t, tc.want, s.receive(new(tc.next), tc.duplicate), name)
	}
}

func TestPacketIDsThatWrapAroundAreNewMessages(t *testing.T) {
	var s Session
	for range 2 {
		for id := uint16(1); id != 0; id++ {
			// The DUP flag says that the first copy was lost on the way.
			require.False(t, s.receive(new(receiptFor(id, "pressed")), true))
			s.markAcknowledged([]message.Receipt{receiptFor(id, "pressed")}, time.Now())
		}
	}
	assert.True(t, s.receive(new(receiptFor(65_000, "pressed")), true), "a recent one is still known")
}

func TestWhatCountsAsARedeliveryAfterARestart(t *testing.T) {
	for name, tc := range map[string]struct {
		qos             byte
		reusedEarly     bool
		count, exported uint64
		duplicate, want bool
	}{
		"it may have been acknowledged":             {qos: 1, count: 1, exported: 1, duplicate: true, want: true},
		"the packet IDs have gone round since":      {qos: 1, count: 65_000, exported: 65_000, duplicate: true},
		"a reused ID that was never acknowledged":   {qos: 1, reusedEarly: true, count: 1, duplicate: true, want: true},
		"a reused ID that may be in use again":      {qos: 1, reusedEarly: true, count: 1, exported: 1, duplicate: true},
		"QoS 2 whose PUBREC was lost":               {qos: 2, count: 1, exported: 1, duplicate: true, want: true},
		"QoS 2 under an ID that was released since": {qos: 2, count: 1, exported: 1},
	} {
		pressed := receiptFor(7, "pressed")
		pressed.QoS = tc.qos
		stored := pressed
		stored.Number = 1
		stored.ReusedEarly = tc.reusedEarly
		var s Session
		s.Resume(message.PastSession{Receipts: []message.Receipt{stored}, Count: tc.count, Exported: tc.exported}, time.Now())
		assert.Equal(t, tc.want, s.receive(&pressed, tc.duplicate), name)
	}
}

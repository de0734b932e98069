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
		s.receive(pressed, false)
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
		require.False(t, s.receive(pressed, false))
		tc.between(&s)
		assert.Equal(t, tc.want, s.receive(tc.next, tc.duplicate), name)
	}
}

func TestPacketIDsThatWrapAroundAreNewMessages(t *testing.T) {
	var s Session
	for range 2 {
		for id := uint16(1); id != 0; id++ {
			// The DUP flag says that the first copy was lost on the way.
			require.False(t, s.receive(receiptFor(id, "pressed"), true))
			s.markAcknowledged([]message.Receipt{receiptFor(id, "pressed")}, time.Now())
		}
	}
	assert.True(t, s.receive(receiptFor(65_000, "pressed"), true), "a recent one is still known")
}

package mqtt

import (
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

func TestFiltersChangeOnTheOpenConnection(t *testing.T) {
	s := startScript(t, asIs)
	s.grantTheConfigured()
	s.waitSubscribed(1)

	s.c.SetFilters(Filters{Required: []string{"b/#", "c"}})
	assert.Equal(t, []packets.SubOptions{{Topic: "c", QoS: 2}}, s.grant(2))
	request := s.read().(*packets.Unsubscribe)
	assert.Equal(t, []string{"a"}, request.Topics)
	s.send(&packets.Unsuback{PacketID: request.PacketID, Reasons: []byte{0}})
	s.waitSubscribed(2)

	s.c.SetFilters(Filters{Required: []string{"b/#", "c"}, Replay: []string{"b/meta"}})
	assert.Equal(t, []packets.SubOptions{{Topic: "b/#", QoS: 2}}, s.grant(2), "asking again brings the retained messages")
}

func TestEachMessageOfAnOverlapCountsOnce(t *testing.T) {
	widening := &overlap{id: 7, fresh: []string{"t/#"}, stale: []string{"t/a"}}
	narrowing := &overlap{id: 7, fresh: []string{"t/a"}, stale: []string{"t/#"}}
	// Each word is a payload, with a + if it came through the new filter. A bar is a pause.
	for _, c := range []struct {
		overlap    *overlap
		sent, want string
	}{
		{widening, "1 2 2+ 3 3+ 4+", "1234"},
		{widening, "1 2+ 2 3+ 3 4+", "1234"},
		{widening, "1 1 1 1+ 1 1+ 1+ 1+", "111111"},
		{widening, "1 | 1+", "11"},
		{narrowing, "1 2 2+ 3 3+ 4+", "1234"},
		{narrowing, "1 2+ 2 3+ 3 4+", "1234"},
		{narrowing, "1 1 1+ 1 1+ 1 1+ 1+", "111111"},
		{&overlap{id: 7, fresh: []string{"t/#"}, stale: []string{"t/b"}}, "1 1+", "11"},
	} {
		var last lastCopy
		var taken string
		now := time.Unix(1773480400, 0)
		for word := range strings.FieldsSeq(c.sent) {
			if word == "|" {
				now = now.Add(overlapTime)
				continue
			}
			in := message.Incoming{Message: message.Message{Topic: "t/a", Payload: word[:1], Received: now}}
			if strings.HasSuffix(word, "+") {
				in.SubscriptionID = c.overlap.id
			}
			if !last.isSecondCopy(&in, c.overlap) {
				taken += in.Message.Payload
			}
		}
		assert.Equal(t, c.want, taken, c.sent)
	}
}

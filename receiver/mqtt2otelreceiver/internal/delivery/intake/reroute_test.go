package intake

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// reroute gives each consumer the topics that start with its name.
func reroute(b *Buffer, names ...string) {
	b.Reroute(names, func(topic string) (int, bool) {
		index := slices.IndexFunc(names, func(name string) bool { return name[0] == topic[0] })
		return index, index >= 0
	}, Order{})
}

func TestRerouteKeepsMessagesAndCounts(t *testing.T) {
	b, _ := newBuffer(unit, 100*unit)
	b.Put(t.Context(), publish(0, "a1", "b1", "b2"))
	reroute(b, "d", "b")
	b.Put(t.Context(), publish(0, "a2", "d1", "b3"))
	assert.Equal(t, []ConsumerState{
		{Name: "b", Bytes: unit, Dropped: 2, DroppedBy: map[string]int64{"qos0_memory": 2}},
		{Name: "d", Bytes: unit, DroppedBy: map[string]int64{}},
	}, b.Consumers())
	taken := b.Take(nil)
	assert.Equal(t, []string{"a1", "b1", "d1"}, topics(taken))
	b.Release(taken)
	assert.Zero(t, b.Bytes())
}

func TestConsumersThatAreGoneDoNotAddUp(t *testing.T) {
	b, _ := newBuffer(unit, 100*unit)
	for i := range 100 {
		reroute(b, "a", fmt.Sprint("x", i))
	}
	assert.Len(t, b.qos0, 3)
}

package intake

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

var birthsAndData = Order{
	Keeps:   func(topic string) bool { return !strings.Contains(topic, "plain") },
	Matters: func(topic string) bool { return strings.Contains(topic, "birth") },
}

func TestOrderedMessagesKeepTheirOrderAndHearOfLostBirths(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	full, end := context.WithCancel(t.Context())
	end()
	rapid.Check(t, func(t *rapid.T) {
		b, _ := newBuffer(3*takeBytes, 6*takeBytes)
		b.KeepOrder(birthsAndData)
		var due []string // The ordered messages that were put, and neither taken nor passed over.
		sent := 0
		take := func(t *rapid.T) {
			entries := b.Take(nil)
			for _, e := range entries {
				if e.Consumer == NoConsumer || !birthsAndData.Keeps(e.Message.Topic) {
					continue
				}
				at := slices.Index(due, e.Message.Topic)
				require.GreaterOrEqual(t, at, 0, "%s was overtaken", e.Message.Topic)
				lost := slices.DeleteFunc(slices.Clone(due[:at]), func(topic string) bool { return !birthsAndData.Matters(topic) })
				require.ElementsMatch(t, lost, e.LostBefore())
				due = due[at+1:]
			}
			require.True(t, len(entries) > 0 || !b.State().Waiting, "no progress")
			b.Release(entries)
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				for range rapid.IntRange(1, 20).Draw(t, "count") {
					sent++
					consumer := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "consumer")
					kind := rapid.SampledFrom([]string{"birth", "data", "plain"}).Draw(t, "kind")
					topic := fmt.Sprint(consumer, kind, sent)
					batch := publish(rapid.SampledFrom([]byte{0, 0, 0, 1}).Draw(t, "qos"), topic)
					if rapid.IntRange(0, 3).Draw(t, "fault") == 3 {
						batch[0].Fault = message.PayloadTooLarge
					}
					if batch[0].Message.QoS == 0 {
						batch[0].Size = takeBytes / 3
					}
					b.Put(full, batch)
					if birthsAndData.Keeps(topic) {
						due = append(due, topic)
					}
				}
			},
			"take": take,
		})
		for b.State().Waiting {
			take(t)
		}
		require.Zero(t, b.Bytes())
	})
}

func TestTooManyLossesAreReportedWithoutTheirTopics(t *testing.T) {
	b, _ := newBuffer(unit, 100*unit)
	b.KeepOrder(birthsAndData)
	b.Put(t.Context(), publish(0, "a-data"))
	b.Put(t.Context(), publish(0, slices.Repeat([]string{"a-birth"}, lostMemory/topicCost)...))
	assert.LessOrEqual(t, b.sequence.lostBytes, lostMemory)
	b.Put(t.Context(), publish(0, "b-data"))
	taken := b.Take(nil)
	assert.Equal(t, [][]string{nil, {""}}, [][]string{taken[0].LostBefore(), taken[1].LostBefore()})
	assert.Zero(t, b.sequence.lostBytes)
}

func TestTheBufferIsCaughtUpToItsOldestMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, _ := newBuffer(unit, 4*unit)
		now := time.Now()
		batch := append(publish(0, "a"), publish(1, "b1", "b2")...)
		for i := range batch {
			batch[i].Message.Received = now.Add(time.Duration(i-3) * time.Second)
		}
		go b.Put(t.Context(), batch)
		synctest.Wait()
		assert.Equal(t, batch[0].Message.Received, b.CaughtUpTo(now))
		taken := b.Take(nil)
		assert.Equal(t, batch[2].Message.Received, b.CaughtUpTo(now), "it waits for room")
		b.Release(taken)
		synctest.Wait()
		b.Take(nil)
		assert.Equal(t, now, b.CaughtUpTo(now))
	})
}

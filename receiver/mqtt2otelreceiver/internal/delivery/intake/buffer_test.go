package intake

import (
	"bytes"
	"context"
	"flag"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"pgregory.net/rapid"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// unit is the cost of a message from publish.
const unit = 1000

// newBuffer has the consumers a, b and c, each for the topics that start with its name.
func newBuffer(qos0Memory, bufferMemory int) (*Buffer, *observer.ObservedLogs) {
	core, logs := observer.New(zap.InfoLevel)
	logger := zap.New(core)
	route := func(topic string) (int, bool) {
		consumer := strings.IndexByte("abc", topic[0])
		return consumer, consumer >= 0
	}
	limits := config.Limits{QoS0Memory: qos0Memory, BufferMemory: bufferMemory, PayloadSize: 5}
	return NewBuffer(limits, route, NewDrops([]string{"a", "b", "c"}, logger, safelog.NewLimiter(logger))), logs
}

func publish(qos byte, topics ...string) []message.Incoming {
	var batch []message.Incoming
	for _, topic := range topics {
		batch = append(batch, message.Incoming{Message: message.Message{Topic: topic, QoS: qos}, Size: unit - entryCost})
	}
	return batch
}

func topics(entries []*Entry) []string {
	var topics []string
	for _, e := range entries {
		topics = append(topics, e.Message.Topic)
	}
	return topics
}

func heldAndDropped(b *Buffer) (figures [][2]int64) {
	for _, consumer := range b.Consumers() {
		figures = append(figures, [2]int64{consumer.Bytes, consumer.Dropped})
	}
	return figures
}

func TestAConsumerPastItsLimitLosesItsNewMessages(t *testing.T) {
	b, logs := newBuffer(2*unit, 100*unit)
	b.Put(t.Context(), publish(0, "a1", "a2", "a3\n", "b1", "a4", "other"))
	taken := b.Take(nil)
	assert.Equal(t, []string{"a1", "a2", "b1"}, topics(taken))
	assert.Equal(t, []int64{6, 1, 2, 3 * unit}, []int64{b.Received(), b.Unmatched(), b.drops.all()[0].counts[QoS0Memory].Load(), b.Bytes()})
	require.Equal(t, 1, logs.Len())
	assert.Equal(t, map[string]any{
		"consumer": "a", "topic": `a3\n`, "qos": uint8(0), "reason": "qos0_memory", "size": int64(3 * unit), "max": int64(2 * unit),
	}, logs.All()[0].ContextMap())

	b.Put(t.Context(), publish(0, "a5"))
	b.Release(taken)
	b.Put(t.Context(), publish(0, "a6"))
	assert.Equal(t, []string{"a6"}, topics(b.Take(nil)), "room comes with the release")
}

func TestAFullBufferDropsFromTheFullestConsumer(t *testing.T) {
	b, _ := newBuffer(100*unit, 8*unit)
	b.Put(t.Context(), publish(0, "a1", "a2", "a3", "a4", "a5", "b1", "a6", "c1"))
	b.Put(t.Context(), publish(1, "a7", "a8"))
	assert.Equal(t, []string{"a2", "a3", "a4", "a5", "b1", "c1", "a7", "a8"}, topics(b.Take(nil)))
	assert.Equal(t, int64(2), b.drops.all()[0].counts[BufferMemory].Load())
}

func TestAMessageWithoutAConsumerKeepsItsTurnForAcknowledgement(t *testing.T) {
	b, logs := newBuffer(unit, 100*unit)
	batch := publish(1, "a1", "other", "a2", "a3")
	batch[2].Fault = message.PayloadTooLarge
	b.Put(t.Context(), batch)
	taken := b.Take(nil)
	assert.Equal(t, []string{"a1", "", "", "a3"}, topics(taken))
	assert.Equal(t, NoConsumer, taken[2].Consumer)
	assert.Equal(t, 1, logs.FilterField(zap.Int("max", 5)).Len())
}

func TestPutWaitsForRoomAtQoS1(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, _ := newBuffer(unit, 8*unit)
		go b.Put(t.Context(), publish(1, "a1", "a2", "a3", "a4", "a5"))
		synctest.Wait()
		taken := b.Take(nil)
		assert.Equal(t, []string{"a1", "a2"}, topics(taken))
		<-b.Wake()
		b.Release(taken)
		<-b.Wake()
		synctest.Wait()
		b.Close()
		synctest.Wait()
		assert.Equal(t, []string{"a3", "a4"}, topics(b.Take(nil)))
	})
}

func TestAWaitingPutEndsWithItsConnection(t *testing.T) {
	b, _ := newBuffer(unit, 10*unit)
	ended, end := context.WithCancel(t.Context())
	end()
	b.Put(ended, publish(1, "a1", "a2", "a3", "other"))
	assert.Equal(t, []string{"a1", "a2"}, topics(b.Take(nil)), "what would fit behind a3 must not overtake it")
}

func TestARedeliveryIsOnlyAcknowledged(t *testing.T) {
	b, _ := newBuffer(unit, 100*unit)
	batch := publish(2, "a1", "a1")
	batch[1].Redelivered = true
	b.Put(t.Context(), batch)
	assert.Equal(t, []string{"a1", ""}, topics(b.Take(nil)))
	assert.Equal(t, [][2]int64{{unit, 0}, {}, {}}, heldAndDropped(b))
}

func TestRetainedMessagesWaitWhileThePipelineTakesData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, _ := newBuffer(4*unit, 100*unit)
		replay := publish(0, strings.Fields(strings.Repeat("a ", 100))...)
		for i := range replay {
			replay[i].Message.Retained = i != 2
		}
		go b.Put(t.Context(), replay)
		for taken := 0; taken < len(replay); {
			time.Sleep(replayPatience - time.Second)
			entries := b.Take(nil)
			require.NotEmpty(t, entries)
			taken += len(entries)
			b.Release(entries)
		}
		assert.Equal(t, [2]int64{}, heldAndDropped(b)[0])

		start := time.Now()
		b.Put(t.Context(), replay)
		assert.Equal(t, replayPatience, time.Since(start), "a pipeline that takes nothing is waited for once")
		assert.Equal(t, ConsumerState{Name: "a", Bytes: 4 * unit, Dropped: 96, DroppedBy: map[string]int64{"qos0_memory": 96}}, b.Consumers()[0])
	})
}

func TestSheddingTakesQoS0FromTheFullestUntilRestore(t *testing.T) {
	b, _ := newBuffer(1<<30, 1<<30)
	flood := publish(0, strings.Fields(strings.Repeat("a ", 8000))...)
	b.Put(t.Context(), append(append(publish(0, "b"), publish(1, "c")...), flood[1:]...))
	b.Shed(time.Now())
	b.Put(t.Context(), flood)
	assert.Equal(t, [][2]int64{{1999 * unit, 14_000}, {unit, 0}, {unit, 0}}, heldAndDropped(b))
	assert.Equal(t, int64(14_000), b.drops.all()[0].counts[MemoryLimiter].Load())
	for range 10 {
		b.Shed(time.Now())
	}
	assert.InDelta(t, leastShed, b.Bytes(), unit)
	b.Restore()
	b.Put(t.Context(), flood)
	assert.Greater(t, b.Bytes(), int64(8000*unit))
}

func TestAFloodHoldsUpNobodyElse(t *testing.T) {
	b, _ := newBuffer(1<<30, 1<<30)
	for range 10 * takeBytes / unit {
		b.Put(t.Context(), publish(0, "a"))
	}
	b.Put(t.Context(), append(publish(0, "b"), publish(1, "c")...))
	taken := topics(b.Take(nil))
	assert.Less(t, len(taken), takeBytes/unit)
	assert.Equal(t, []string{"a", "b", "c"}, taken[len(taken)-3:])
}

func TestEveryMessageIsTakenInOrderOrCountedWithinTheLimits(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		b, _ := newBuffer(4*unit, 8*unit)
		var held []*Entry
		var sent, taken, last int
		take := func(t *rapid.T) {
			for _, e := range b.Take(nil) {
				number, _ := strconv.Atoi(e.Message.Topic[1:])
				require.Greater(t, number, last)
				held, taken, last = append(held, e), taken+1, number
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				for _, size := range rapid.SliceOf(rapid.IntRange(0, 3*unit)).Draw(t, "sizes") {
					sent++
					batch := publish(0, rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "consumer")+strconv.Itoa(sent))
					batch[0].Size = size
					b.Put(t.Context(), batch)
				}
			},
			"take":    take,
			"release": func(*rapid.T) { b.Release(held); held = nil },
			"": func(t *rapid.T) {
				require.LessOrEqual(t, b.Bytes(), int64(6*unit))
				for _, l := range b.qos0 {
					require.LessOrEqual(t, l.bytes, 4*unit)
				}
			},
		})
		take(t)
		b.Release(held)
		for consumer := range b.drops.all() {
			taken += int(b.drops.all()[consumer].counts[QoS0Memory].Load() + b.drops.all()[consumer].counts[BufferMemory].Load())
		}
		require.Equal(t, sent, taken)
		require.Zero(t, b.Bytes())
	})
}

// replay is a socket that gives the same packet a number of times.
type replay struct {
	net.Conn
	packet []byte
	left   int
}

func (r *replay) Read(p []byte) (int, error) {
	count := min(r.left, len(p)/len(r.packet), 200)
	if r.left -= count; count == 0 {
		return 0, io.EOF
	}
	for i := range count {
		copy(p[i*len(r.packet):], r.packet)
	}
	return count * len(r.packet), nil
}

func (*replay) Close() error { return nil }

// BenchmarkSocketToRules is the cost of a QoS 0 message from the read to its release.
func BenchmarkSocketToRules(b *testing.B) {
	var packet bytes.Buffer
	_, err := (&packets.Publish{Topic: "a/dev123/SENSOR", Payload: make([]byte, 210)}).WriteTo(&packet)
	require.NoError(b, err)
	buffer, _ := newBuffer(1<<20, 4<<20)
	var entries []*Entry
	b.ReportAllocs()
	receive := func(ctx context.Context, batch []message.Incoming) {
		buffer.Put(ctx, batch)
		entries = buffer.Take(entries[:0])
		buffer.Release(entries)
	}
	conn := wire.New(&replay{packet: packet.Bytes(), left: b.N}, wire.Settings{Properties: true, PayloadLimit: 1000, Receive: receive})
	<-conn.Context().Done()
	conn.Close()
	require.ErrorIs(b, context.Cause(conn.Context()), io.EOF)
	require.Equal(b, int64(b.N), buffer.Received())
}

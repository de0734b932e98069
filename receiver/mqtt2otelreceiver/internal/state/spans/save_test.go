package spans

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
	"unique"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// yard drives a Store, and keeps what it sends.
type yard struct {
	*Store
	sent []telemetry.Span
}

var jobs = &Rule{Name: "jobs", Timeout: time.Minute, Linger: 5 * time.Second, OnTimeout: MarkError}

func newYard() *yard {
	y := &yard{}
	y.Store = NewStore(8, func(s *telemetry.Span) { y.sent = append(y.sent, *s) })
	return y
}

func randomPart(random *rand.Rand, now instant) Part {
	key := func() Key { return KeyOf("g", strconv.Itoa(random.IntN(12))) }
	p := Part{
		Role: Role(random.IntN(3)), Rule: jobs, Key: key(), Topic: strconv.Itoa(random.IntN(3)), Arrival: now, Time: now - 7,
		Attributes: attribute.Set{}.Put("z", value.NewInt(random.Int64N(3))).Put("a", value.FromJSON(`[true]`)),
		Status:     ptrace.StatusCode(random.IntN(3)), EndCount: random.IntN(3), EventName: "step",
	}
	if p.Role == Start {
		p.Opening = &Opening{
			ID:   telemetry.SpanContext{TraceID: pcommon.TraceID{byte(random.Int())}, SpanID: pcommon.SpanID{1, byte(random.Int())}},
			Name: "job", Kind: ptrace.SpanKindServer, Origin: unique.Make(telemetry.Source{ScopeName: "scope"}),
			Parent: new(key()), Links: []Key{key()},
		}
	}
	return p
}

func TestRestoringAfterEveryPartChangesNoSpan(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		steady := newYard()
		restarted := newYard()
		storage := map[string][]byte{}
		save := func(key string, record []byte) {
			storage[key] = record
			if record == nil {
				delete(storage, key)
			}
		}
		now := instant(time.Hour)
		for range 200 {
			now += instant(random.IntN(3)) * instant(time.Second)
			part := randomPart(random, now)
			for _, y := range []*yard{steady, restarted} {
				y.Expire(now)
				y.Apply(&part)
			}
			restarted.Changes(save)

			next := newYard()
			next.sent = restarted.sent
			next.Changes(save)
			for key, record := range storage {
				require.NoError(t, next.Restore(key, record))
			}
			next.Bind([]*Rule{jobs}, now)
			restarted = next
		}
		steady.Drain(now)
		restarted.Drain(now)
		require.NotEmpty(t, steady.sent)
		require.Equal(t, steady.sent, restarted.sent, "seed %d", seed)
	}
}

func TestSpanOfARuleThatIsGoneIsSentAsIncomplete(t *testing.T) {
	y := newYard()
	y.Apply(&Part{Role: Start, Rule: jobs, Key: KeyOf("g", "1"), Opening: &Opening{Name: "job"}})
	y.Bind([]*Rule{{Name: "jobs"}}, 1)
	assert.Empty(t, y.sent)

	y.Bind(nil, 2)
	require.Len(t, y.sent, 1)
	assert.Equal(t, cutByShutdown, y.sent[0].Attributes.Get("mqtt2otel.incomplete").Raw())
	assert.Zero(t, y.Len())
}

package series

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// growth returns the bytes by which work leaves the heap larger.
func growth(h *harness, work func()) float64 {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	work()
	defer runtime.KeepAlive(h)
	return heap() - before
}

type sizeCase struct {
	name    string
	typ     *Type
	options Options
	// maxBytes leaves some room above the size that docs/reference/metrics.md gives.
	maxBytes float64
}

var sizeCases = []sizeCase{
	{"total", total, Options{}, 300},
	{"wrapping total", total, Options{WrapsAt: 128}, 300},
	{"counter", counter, Options{}, 300},
	{"held gauge", Gauge, Options{Hold: time.Hour}, 500},
	{"held total", total, Options{Hold: time.Hour}, 500},
	{"held counter", counter, Options{Hold: time.Hour}, 500},
	{"presence", presence, Options{Timeout: time.Minute}, 500},
	{"histogram", histogram, Options{}, 500},
	{"held histogram", histogram, Options{Hold: time.Hour}, 700},
}

// bytesPerSeries gives each series a topic of its own, one attribute of 13 characters and, if it has buckets, 15 bounds.
func bytesPerSeries(tb testing.TB, c sizeCase, count int) float64 {
	tb.Helper()
	h := start(tb, Settings{Limit: count})
	r := h.item(c.typ, c.options).of(1)
	r.Buckets = &[]float64{0, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10000}
	bytes := growth(h, func() {
		for i := range count {
			device := fmt.Sprintf("device-%06d", i)
			r.Attributes = attribute.Set{}.Put("device", value.NewText(device))
			if err := h.deliver(h.arrival(device), r); err != nil {
				tb.Fatal(err)
			}
			if i%100 == 99 {
				h.Flush()
				h.out.Take(nil)
			}
		}
	})
	require.EqualValues(tb, count, h.Len())
	return bytes / float64(count)
}

func TestSeriesAreSmall(t *testing.T) {
	for _, c := range sizeCases {
		// Go's maps have just grown at this count, which is the worst case.
		assert.Less(t, bytesPerSeries(t, c, 15_000), c.maxBytes, c.name)
	}
}

func BenchmarkSeriesSize(b *testing.B) {
	for _, c := range sizeCases {
		for _, count := range []int{25_000, 250_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, count), func(b *testing.B) {
				var bytes float64
				for b.Loop() {
					bytes = bytesPerSeries(b, c, count)
				}
				b.ReportMetric(bytes, "B/series")
			})
		}
	}
}

// knownSeries returns a function that records one reading, from each of two topics in turn.
func knownSeries(tb testing.TB, typ *Type, hold time.Duration) func() {
	tb.Helper()
	h := start(tb, Settings{})
	it := h.item(typ, Options{Hold: hold, Timeout: time.Minute, States: []string{"off", "on"}})
	given := it.of(1).keyed("k")
	if typ.ReadsText {
		given.Value = value.NewText("on")
	}
	message := make([]reading, 1)
	return func() {
		h.now += 2 * time.Millisecond
		message[0] = given
		if err := h.deliver(h.arrival("ab"[h.messages%2:]), message...); err != nil {
			tb.Fatal(err)
		}
		if h.messages%1000 == 0 {
			h.Flush()
			h.out.Take(nil)
		}
	}
}

func TestKnownSeriesAllocatesNothing(t *testing.T) {
	for _, typ := range Types {
		for _, hold := range []time.Duration{0, time.Hour} {
			// The journal copies attributes that differ from those of the point before: here two values for each of two states.
			journals := map[*Type]float64{states: 4}[typ]
			assert.LessOrEqual(t, testing.AllocsPerRun(3000, knownSeries(t, typ, hold)), journals, "%s with hold %s", typ.Name, hold)
		}
	}
}

func BenchmarkKnownSeries(b *testing.B) {
	for _, typ := range Types {
		for _, hold := range []time.Duration{0, time.Hour} {
			b.Run(fmt.Sprintf("%s/hold=%s", typ.Name, hold), func(b *testing.B) {
				record := knownSeries(b, typ, hold)
				b.ReportAllocs()
				for b.Loop() {
					record()
				}
			})
		}
	}
}

func TestStoreKeepsNoPayloadAlive(t *testing.T) {
	for _, typ := range Types {
		h := start(t, Settings{})
		payload := func() weak.Pointer[byte] {
			text := strings.Repeat("1", 1<<20)
			r := h.item(typ, Options{Hold: time.Hour, Timeout: time.Minute, States: []string{"1"}}).of(1)
			if typ.ReadsText {
				r.Value = value.NewText(text[:1])
			}
			r.Metric = telemetry.Metric{Origin: origin, Name: text[:1], Unit: text[:2], Description: text[:3]}
			r.Attributes = attribute.Set{}.Put(text[:4], value.NewText(text[:5]))
			h.put(r)
			return weak.Make(unsafe.StringData(text))
		}()
		runtime.GC()
		assert.Nil(t, payload.Value(), typ.Name)
		assert.EqualValues(t, 1, h.Len())
	}
}

package series

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var (
	epoch  = time.Unix(1773480400, 0)
	origin = unique.Make(telemetry.Source{})
)

type lines = []string

// harness drives a Store as a worker does, by a clock of its own.
type harness struct {
	*Store
	tb testing.TB
	// now counts from epoch, as all times in these tests do.
	now      time.Duration
	messages uint64
	out      *output.Journals
	// items lists all that were made, and outcome is what the last reading did.
	items     []*Options
	outcome   Outcome
	rules     int
	evictions int
}

func start(tb testing.TB, set Settings) *harness {
	tb.Helper()
	set.Limit = cmp.Or(set.Limit, 1000)
	set.Idle = cmp.Or(set.Idle, 24*time.Hour)
	h := &harness{tb: tb, out: output.NewJournals()}
	h.newStore(set)
	return h
}

func (h *harness) newStore(set Settings) {
	h.Store = NewStore(h.out, set)
	h.Evicted = func(string) { h.evictions++ }
}

func (h *harness) newRule() ItemID {
	h.rules++
	return ItemID{Rule: fmt.Sprint("rule ", h.rules)}
}

func at(d time.Duration) instant { return pcommon.NewTimestampFromTime(epoch.Add(d)) }

// item makes the readings of the metric m.
type item struct {
	typ     *Type
	options *Options
}

func (h *harness) item(typ *Type, options Options) item {
	options.ID.Item = fmt.Sprint("item ", len(h.items))
	h.items = append(h.items, &options)
	options.HoldInterval = cmp.Or(options.HoldInterval, 30*time.Second)
	options.Hold = cmp.Or(options.Hold, typ.Hold)
	return item{typ, &options}
}

// reading is a Reading under construction.
type reading Reading

var bounds = []float64{1, 10}

func (it item) of(number float64) reading { return it.with(value.NewDouble(number)) }

func (it item) null() reading { return it.with(value.FromJSON("null")) }

func (it item) with(v value.Value) reading {
	metric := telemetry.Metric{Origin: origin, Name: "m", Monotonic: true}
	return reading{Metric: metric, Type: it.typ, Options: it.options, Value: v, Buckets: &bounds, States: it.options.States}
}

// stamped gives the reading a time of the device's.
func (r reading) stamped(d time.Duration) reading {
	r.Time, r.OwnTime = at(d), true
	return r
}

func (r reading) keyed(key string) reading {
	r.Attributes = attribute.Set{}.Put("key", value.NewText(key))
	return r
}

func (h *harness) arrival(topic string) Arrival {
	h.messages++
	return Arrival{Message: h.messages, Source: topic, Time: at(h.now)}
}

// deliver records one message, and returns its first refusal.
func (h *harness) deliver(arrival Arrival, readings ...reading) (err error) {
	h.out.NextMessage()
	h.Begin(arrival)
	for i := range readings {
		r := (*Reading)(&readings[i])
		r.Time = cmp.Or(r.Time, arrival.Time)
		var refusal error
		h.outcome, refusal = h.Record(r)
		err = cmp.Or(err, refusal)
	}
	h.Finish()
	return err
}

func (h *harness) try(readings ...reading) error { return h.deliver(h.arrival("a"), readings...) }

func (h *harness) put(readings ...reading) {
	h.tb.Helper()
	require.NoError(h.tb, h.try(readings...))
}

func (h *harness) send(readings ...reading) lines {
	h.tb.Helper()
	h.put(readings...)
	return h.output()
}

// sendAt moves the clock, without a tick, and sends.
func (h *harness) sendAt(now time.Duration, readings ...reading) lines {
	h.tb.Helper()
	h.now = now
	return h.send(readings...)
}

func (h *harness) tickAt(now time.Duration) lines {
	h.now = now
	h.Tick(at(now), true)
	return h.output()
}

func (h *harness) tickOfflineAt(now time.Duration) lines {
	h.now = now
	h.Tick(at(now), false)
	return h.output()
}

// sample is an exported point.
type sample struct {
	series, value string
	start, time   instant
	outOfOrder    bool
}

// String reads "out of order {attributes} value start..time", less what does not apply.
func (s sample) String() string {
	text := s.series + " " + s.value + " "
	if s.outOfOrder {
		text = "out of order " + strings.TrimSpace(text) + " "
	}
	if s.start != 0 {
		text += s.start.AsTime().Sub(epoch).String() + ".."
	}
	return strings.TrimSpace(text + s.time.AsTime().Sub(epoch).String())
}

func (h *harness) output() (spelled lines) {
	for _, s := range h.samples() {
		spelled = append(spelled, s.String())
	}
	return spelled
}

func (h *harness) samples() (samples []sample) {
	h.Flush()
	for _, batch := range h.out.Take(nil) {
		for metric := range output.EachMetric(output.Build([]output.Batch{batch}).Metrics...) {
			add := func(p dataPoint, text string) {
				if p.Flags().NoRecordedValue() {
					text = "ended"
				}
				samples = append(samples, sample{spell(p.Attributes()) + metric.Unit(), text, p.StartTimestamp(), p.Timestamp(), batch.OutOfOrder()})
			}
			for _, p := range output.NumberPoints(metric).All() {
				if p.ValueType() == pmetric.NumberDataPointValueTypeInt {
					add(p, fmt.Sprintf("int(%d)", p.IntValue()))
				} else {
					add(p, fmt.Sprint(p.DoubleValue()))
				}
			}
			if metric.Type() == pmetric.MetricTypeHistogram {
				for _, p := range metric.Histogram().DataPoints().All() {
					add(p, fmt.Sprintf("sum=%v%v", p.Sum(), p.BucketCounts().AsRaw()))
				}
			}
		}
	}
	return samples
}

type dataPoint interface {
	Attributes() pcommon.Map
	Flags() pmetric.DataPointFlags
	StartTimestamp() pcommon.Timestamp
	Timestamp() pcommon.Timestamp
}

// spell gives only the values of attributes.
func spell(attributes pcommon.Map) (text string) {
	for _, v := range attributes.All() {
		text += "{" + v.AsString() + "}"
	}
	return text
}

// backend keeps samples by Prometheus's rules, and fails the test at one that would cost other devices their points.
type backend struct {
	tb     testing.TB
	newest map[string]sample
	stored int
}

func newBackend(tb testing.TB) *backend {
	tb.Helper()
	return &backend{tb: tb, newest: map[string]sample{}}
}

// take is one request. A further value for a millisecond that the same request has filled is ignored.
func (b *backend) take(samples []sample) {
	b.tb.Helper()
	const millisecond = instant(time.Millisecond)
	before := maps.Clone(b.newest)
	for _, s := range samples {
		if s.start > s.time {
			b.tb.Fatalf("%s starts after its time", s)
		}
		last := b.newest[s.series]
		switch {
		case s.time/millisecond > last.time/millisecond:
			b.newest[s.series] = s
			b.stored++
		case s.outOfOrder:
		case s.time <= last.time || s.time/millisecond == before[s.series].time/millisecond:
			b.tb.Fatalf("%s comes after %s", s, last)
		}
	}
}

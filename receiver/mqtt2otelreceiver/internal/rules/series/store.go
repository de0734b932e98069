// Package series turns readings into points, and keeps the state that totals,
// counters, histograms and held values need.
package series

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// maxKeySize bounds the attributes of a series that keeps state.
const maxKeySize = 4096

// The reasons for which Record refuses a reading.
var (
	ErrConflict = errors.New("the series already has another type, unit or buckets")
	ErrNegative = errors.New("the value is negative; for a sum that can fall, set monotonic: false")
	ErrOverflow = errors.New("the sum would be infinite")
	ErrKeySize  = fmt.Errorf("the attributes of a series that keeps state take more than %d bytes", maxKeySize)
	ErrFull     = errors.New("limits.series is reached")
)

// Options are the keys of an item that concern its series.
type Options struct {
	ResetTolerance     float64
	Hold, HoldInterval time.Duration
}

// Reading is what an item gave.
type Reading struct {
	Metric     output.Metric
	Attributes attribute.Set
	// Value is a Double or an Int, or null to end a held series.
	Value   value.Value
	Time    pcommon.Timestamp
	Buckets *[]float64
	Options *Options
}

// Arrival is where and when a reading came in.
type Arrival struct {
	Topic string
	Time  pcommon.Timestamp
}

// Store holds the series that keep state.
type Store struct {
	out   *output.Metrics
	limit int
	idle  time.Duration

	series map[key]*series
	names  map[string]*name
	count  atomic.Int64
	// changed lists the counters and histograms that owe a point.
	changed []*series
	// holds is keyed by topic. A hold that has ended stays until the next Tick.
	holds     map[string][]*hold
	lastSweep pcommon.Timestamp

	keyBuf []byte
	setBuf attribute.Set
}

type key struct {
	origin     output.Origin
	name       *name
	attributes attribute.Key
}

// name is shared by the series of a metric name, which lets other names skip the store.
type name struct {
	text   string
	series int
}

type series struct {
	metric     unique.Handle[output.Metric]
	attributes attribute.Key
	// newest is the time of the latest point, and seen the latest arrival.
	start, newest, seen pcommon.Timestamp
	value               number
	distribution        *output.Distribution
	hold                *hold
}

// NewStore returns a Store of at most limit series, which adds its points to out.
func NewStore(out *output.Metrics, limit int, idle time.Duration) *Store {
	return &Store{out: out, limit: limit, idle: idle, series: map[key]*series{}, names: map[string]*name{}, holds: map[string][]*hold{}}
}

// Len returns the number of series. It may be called from any goroutine.
func (s *Store) Len() int64 { return s.count.Load() }

// Record takes a reading. A refused one changes nothing.
func (s *Store) Record(r *Reading, arrival Arrival) error {
	state := s.find(r)
	switch {
	case r.Value.IsNil():
		if state != nil && state.hold != nil {
			s.endHold(state, arrival.Time)
		}
		return nil
	case r.Metric.Monotonic && r.Value.Float() < 0:
		return ErrNegative
	case state != nil && state.conflictsWith(r):
		return ErrConflict
	case state == nil && r.Metric.Type == output.Gauge && r.Options.Hold == 0:
		s.out.Add(&r.Metric, &output.Point{Attributes: r.Attributes, Time: r.Time, Value: r.Value})
		return nil
	case state == nil:
		var err error
		if state, err = s.create(r, arrival); err != nil {
			return err
		}
	}
	state.seen = arrival.Time
	if r.Metric.Type.Accumulates() {
		return s.accumulate(state, r)
	}
	s.replace(state, r, arrival)
	return nil
}

func (s *Store) find(r *Reading) *series {
	if len(s.names) == 0 {
		return nil
	}
	name := s.names[r.Metric.Name]
	if name == nil {
		return nil
	}
	return s.series[key{r.Metric.Origin, name, attribute.Key(s.encode(r.Attributes))}]
}

func (s *Store) encode(set attribute.Set) []byte {
	s.setBuf = append(s.setBuf[:0], set...)
	s.keyBuf = s.setBuf.AppendKey(s.keyBuf[:0])
	return s.keyBuf
}

func (state *series) conflictsWith(r *Reading) bool {
	fixed := state.metric.Value()
	return fixed.Type != r.Metric.Type || fixed.Unit != r.Metric.Unit || fixed.Monotonic != r.Metric.Monotonic ||
		state.distribution != nil && !slices.Equal(*state.distribution.Bounds, *r.Buckets)
}

func (s *Store) create(r *Reading, arrival Arrival) (*series, error) {
	if len(s.series) >= s.limit {
		return nil, ErrFull
	}
	attributes := s.encode(r.Attributes)
	if len(attributes)+r.Metric.Size() > maxKeySize {
		return nil, ErrKeySize
	}
	state := &series{metric: unique.Make(r.Metric), attributes: attribute.Key(attributes), value: number{isInt: true}}
	switch r.Metric.Type {
	case output.Total:
		state.start, state.value = r.Time, numberOf(r.Value)
	case output.Histogram:
		state.distribution = &output.Distribution{Bounds: r.Buckets, Counts: make([]uint64, len(*r.Buckets)+1)}
		clearDistribution(state.distribution)
		fallthrough
	case output.Counter:
		// An interval of no length would tell backends that the start is unknown.
		state.start, state.newest = arrival.Time-1, arrival.Time-1
	}
	shared := s.names[r.Metric.Name]
	if shared == nil {
		shared = &name{text: strings.Clone(r.Metric.Name)}
		s.names[shared.text] = shared
	}
	shared.series++
	s.series[key{r.Metric.Origin, shared, state.attributes}] = state
	s.count.Add(1)
	return state, nil
}

func (s *Store) remove(state *series) {
	metric := state.metric.Value()
	shared := s.names[metric.Name]
	delete(s.series, key{metric.Origin, shared, state.attributes})
	if shared.series--; shared.series == 0 {
		delete(s.names, shared.text)
	}
	s.count.Add(-1)
}

func (s *Store) emit(state *series, start, at pcommon.Timestamp, value value.Value) {
	metric := state.metric.Value()
	s.setBuf = state.attributes.Set(s.setBuf)
	s.out.Add(&metric, &output.Point{Attributes: s.setBuf, Start: start, Time: at, Value: value, Distribution: state.distribution})
}

// Tick repeats and ends held values, and forgets idle series.
func (s *Store) Tick(now pcommon.Timestamp) {
	s.tickHolds(now)
	// A sweep visits every series, so it runs far less often than ticks do.
	if now < s.lastSweep+pcommon.Timestamp(min(s.idle/10, time.Minute)) {
		return
	}
	s.lastSweep = now
	for _, state := range s.series {
		if state.hold == nil && !state.value.unsent && now >= state.seen+pcommon.Timestamp(s.idle) {
			s.remove(state)
		}
	}
}

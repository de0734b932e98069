package discovery_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

const bothProtocols = "discovery: {home_assistant: {}, homie: {}}"

// harness runs discovery in a worker, and keeps what a backend would show.
type harness struct {
	tb      testing.TB
	program *program.Program
	state   *state.State
	worker  *worker.Worker
	now     time.Time
	// current has the value of each series that has not ended, and seen has every series.
	current, seen map[string]float64
	// stored is what a storage would have, if it follows the changes.
	stored map[string][]byte
}

func start(tb testing.TB, rules string) *harness {
	tb.Helper()
	compiled, err := builtin.Compile(configtest.Rules(tb, rules), program.Settings{})
	require.NoError(tb, err)
	h := &harness{tb: tb, program: compiled, now: time.Unix(1773480400, 0), current: map[string]float64{}, seen: map[string]float64{}}
	h.boot()
	return h
}

func (h *harness) boot() {
	h.state = state.New(h.program.Limits, false)
	h.worker = worker.New(h.program, h.state, worker.Settings{})
}

// restart carries on with nothing but the stored records.
func (h *harness) restart() {
	if h.stored == nil {
		h.stored = map[string][]byte{}
	}
	h.state.Changes(func(key string, record []byte) {
		h.stored[key] = record
		if record == nil {
			delete(h.stored, key)
		}
	})
	h.boot()
	h.state.Changes(func(string, []byte) {})
	for key, record := range h.stored {
		require.NoError(h.tb, h.state.Restore(key, record))
	}
	h.worker.Bind(h.now)
	h.collect()
}

// eachLife runs a test once as it is, and once with a restart after every message.
func eachLife(t *testing.T, test func(*testing.T, *harness)) {
	t.Helper()
	t.Run("running", func(t *testing.T) { test(t, start(t, bothProtocols)) })
	t.Run("restarting", func(t *testing.T) {
		h := start(t, bothProtocols)
		h.restart()
		test(t, h)
	})
}

// send takes pairs of a topic and a payload.
func (h *harness) send(pairs ...string) { h.deliver(false, pairs) }

func (h *harness) sendRetained(pairs ...string) { h.deliver(true, pairs) }

func (h *harness) deliver(retained bool, pairs []string) {
	for pair := range slices.Chunk(pairs, 2) {
		h.worker.Process(&message.Message{Topic: pair[0], Payload: pair[1], Retained: retained, Received: h.now})
		h.collect()
		if h.stored != nil {
			h.restart()
		}
	}
}

func (h *harness) wait(d time.Duration) {
	h.now = h.now.Add(d)
	h.worker.Tick(h.now, true)
	h.collect()
}

func (h *harness) collect() {
	for metric := range output.EachMetric(output.Build(h.worker.Flush()).Metrics...) {
		for _, point := range output.NumberPoints(metric).All() {
			name := spell(metric, point)
			if point.Flags().NoRecordedValue() {
				delete(h.current, name)
			} else {
				h.current[name] = point.DoubleValue()
				h.seen[name] = point.DoubleValue()
			}
		}
	}
}

// spell gives the name, the unit, the type of a sum, and the values of the attributes in the order of their keys.
func spell(metric pmetric.Metric, point pmetric.NumberDataPoint) string {
	words := []string{metric.Name(), metric.Unit()}
	if metric.Type() == pmetric.MetricTypeSum {
		words = append(words, map[bool]string{true: "total", false: "sum"}[metric.Sum().IsMonotonic()])
	}
	attributes := point.Attributes().AsRaw()
	var values []string
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		values = append(values, fmt.Sprint(attributes[key]))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ") + " {" + strings.Join(values, ",") + "}"
}

// series lists the current ones whose names start with any of the texts, or all of them.
func (h *harness) series(starts ...string) []string {
	var lines []string
	for name, value := range h.current {
		if len(starts) == 0 || slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) }) {
			lines = append(lines, fmt.Sprintf("%s %.9g", name, value))
		}
	}
	slices.Sort(lines)
	return lines
}

func (h *harness) catalog() protocol.PointCatalog {
	return h.state.Catalogs["home_assistant"].(protocol.PointCatalog)
}

func (h *harness) failures() (count int64) {
	for _, rule := range h.worker.Stats() {
		for _, item := range rule.Items {
			for cause := range item.Failures {
				count += item.Failures[cause].Load()
			}
		}
	}
	return count
}

type lines = []string

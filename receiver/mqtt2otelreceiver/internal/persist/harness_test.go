package persist

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// memory is a storage whose batches are atomic, as those of file_storage are.
type memory struct {
	storage.Client
	values map[string][]byte
	// room, if above 0, is the most bytes that it holds.
	room int
	// written counts the bytes that were ever set.
	written int
}

func newMemory() *memory { return &memory{values: map[string][]byte{}} }

func (m *memory) Batch(_ context.Context, ops ...*storage.Operation) error {
	values := m.values
	if m.room > 0 {
		values = maps.Clone(values)
	}
	for _, op := range ops {
		switch op.Type {
		case storage.Get:
			op.Value = values[op.Key]
		case storage.Set:
			values[op.Key] = op.Value
			m.written += len(op.Key) + len(op.Value)
		case storage.Delete:
			delete(values, op.Key)
		}
	}
	if m.room > 0 && sizeOf(values) > m.room {
		return storage.ErrStorageFull
	}
	m.values = values
	return nil
}

func (m *memory) Walk(ctx context.Context, visit storage.WalkFunc) error {
	var all []*storage.Operation
	for key, value := range m.values {
		ops, err := visit(key, value)
		if err != nil {
			return err
		}
		all = append(all, ops...)
	}
	return m.Batch(ctx, all...)
}

func sizeOf(values map[string][]byte) (size int) {
	for key, value := range values {
		size += len(key) + len(value)
	}
	return size
}

// receiver takes the steps of a delivery loop one by one. To crash, a test just starts another on the same storage.
type receiver struct {
	*Store
	engine *worker.Worker
	logs   *observer.ObservedLogs
	// problem is what was last reported.
	problem error
}

func tryStart(tb testing.TB, client storage.Client, rules string) (*receiver, error) {
	tb.Helper()
	compiled, err := builtin.Compile(configtest.Rules(tb, rules), program.Settings{})
	require.NoError(tb, err)
	core, logs := observer.New(zap.InfoLevel)
	r := &receiver{logs: logs}
	id := component.MustNewIDWithName("mqtt2otel", tb.Name())
	tb.Cleanup(func() { claim(id) })
	report := func(err error) { r.problem = err }
	r.Store, err = Open(tb.Context(), Settings{Receiver: id, Client: client, Logger: zap.New(core), Report: report})
	if err != nil {
		return nil, err
	}
	st := state.New(compiled.Limits, compiled.Delta)
	hasPipeline := func(pipeline.Signal) bool { return true }
	err = r.Restore(tb.Context(), Start{State: st, Engine: worker.NewReplayer(compiled, st), HasPipeline: hasPipeline, ClientID: "client"})
	if err != nil {
		return nil, err
	}
	r.engine = worker.New(compiled, st, worker.Settings{})
	r.engine.Bind(time.Now())
	return r, nil
}

func start(tb testing.TB, client storage.Client, rules string) *receiver {
	tb.Helper()
	r, err := tryStart(tb, client, rules)
	require.NoError(tb, err)
	return r
}

// commit runs messages, each given as "topic payload", and stops before the export.
func (r *receiver) commit(messages ...string) []output.Batch {
	for _, text := range messages {
		topic, payload, _ := strings.Cut(text, " ")
		r.process(&message.Message{Topic: topic, Payload: payload, QoS: 1, Received: time.Now()})
	}
	batches := r.engine.Flush()
	r.Commit(batches)
	return batches
}

func (r *receiver) process(msg *message.Message) {
	r.engine.Process(msg)
	r.NoteMessage(msg)
}

// deliver goes through all steps, and returns the output.
func (r *receiver) deliver(messages ...string) []string {
	lines := spell(r.commit(messages...))
	r.Exported()
	return lines
}

func (r *receiver) tick() []string {
	r.engine.Tick(time.Now(), true)
	r.NoteTick(time.Now(), true)
	return r.deliver()
}

// sendUnsent returns what the start has left to export.
func (r *receiver) sendUnsent() []string {
	lines := spell(r.Unsent())
	r.Exported()
	return lines
}

// spell gives a line for each point, record and span, sorted by name.
func spell(batches []output.Batch) (lines []string) {
	built := output.Build(batches)
	for metric := range output.EachMetric(built.Metrics...) {
		for _, point := range output.NumberPoints(metric).All() {
			line := fmt.Sprint(metric.Name(), " ", point.DoubleValue()+float64(point.IntValue()))
			if point.Flags().NoRecordedValue() {
				line = metric.Name() + " ends"
			}
			lines = append(lines, line)
		}
	}
	for _, logs := range built.Logs {
		lines = append(lines, slices.Repeat([]string{"record"}, logs.LogRecordCount())...)
	}
	for _, traces := range built.Traces {
		lines = append(lines, slices.Repeat([]string{"span"}, traces.SpanCount())...)
	}
	nameOf := func(line string) string { return strings.Fields(line)[0] }
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(nameOf(a), nameOf(b)) })
	return lines
}

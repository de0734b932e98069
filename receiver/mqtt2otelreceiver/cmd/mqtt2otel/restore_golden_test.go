package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// savingReceiver runs a program, and saves what has changed after each message, as a receiver with storage does.
type savingReceiver struct {
	t       *testing.T
	program *program.Program
	state   *state.State
	worker  *worker.Worker
	storage map[string][]byte
	otlp    strings.Builder
}

func (r *savingReceiver) save() {
	r.state.Changes(func(key string, record []byte) {
		r.storage[key] = record
		if record == nil {
			delete(r.storage, key)
		}
	})
}

// start makes a new state from the storage, whose map gives the records in a random order.
func (r *savingReceiver) start(now time.Time) {
	restored := state.New(r.program.Limits, r.program.Delta)
	if r.state != nil {
		// Blocks are not saved, since a reload is meant to lift them. They are passed on, so that the same rules run.
		restored.Rules = r.state.Rules
		restored.Debts = r.state.Debts
	}
	r.state = restored
	r.worker = worker.New(r.program, restored, worker.Settings{})
	r.save()
	for key, record := range r.storage {
		require.NoError(r.t, restored.Restore(key, record), "%q", key)
	}
	r.worker.Bind(now)
}

func (r *savingReceiver) export() {
	next := output.JSONLines(&r.otlp)
	write := next.Metrics.ConsumeMetrics
	next.Metrics, _ = consumer.NewMetrics(func(ctx context.Context, metrics pmetric.Metrics) error {
		sortSeries(metrics)
		return write(ctx, metrics)
	})
	for _, batch := range r.worker.Flush() {
		require.NoError(r.t, batch.Send(r.t.Context(), next))
	}
	r.save()
}

// sortSeries removes the order among the series of a request, which means nothing. The points of one series keep theirs.
func sortSeries(metrics pmetric.Metrics) {
	for _, resource := range metrics.ResourceMetrics().All() {
		for _, scope := range resource.ScopeMetrics().All() {
			scope.Metrics().Sort(func(a, b pmetric.Metric) bool { return a.Name() < b.Name() })
		}
	}
	for metric := range output.EachMetric(metrics) {
		output.NumberPoints(metric).Sort(func(a, b pmetric.NumberDataPoint) bool {
			return fmt.Sprint(a.Attributes().AsRaw()) < fmt.Sprint(b.Attributes().AsRaw())
		})
	}
}

// replay returns the output for some messages, and for the holds and spans that they leave. It restarts after the chosen ones.
func replay(t *testing.T, p *program.Program, given []message.Message, restartsAfter func(index int) bool) string {
	t.Helper()
	r := &savingReceiver{t: t, program: p, storage: map[string][]byte{}}
	var now time.Time
	r.start(given[0].Received)
	for i := range given {
		now = given[i].Received
		r.worker.Tick(now, true)
		r.worker.Process(&given[i])
		r.export()
		if restartsAfter(i) {
			r.start(now)
		}
	}
	for _, later := range []time.Duration{time.Minute, 2 * time.Hour, 1000 * time.Hour} {
		r.worker.Tick(now.Add(later), true)
		r.export()
	}
	return r.otlp.String()
}

func readCase(t *testing.T, path string) (given []message.Message) {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	for msg, err := range messages.Read(file) {
		require.NoError(t, err)
		if msg.Received.IsZero() {
			msg.Received = arrival
		}
		given = append(given, msg)
	}
	return given
}

func TestRestoringTheStateChangesNoOutput(t *testing.T) {
	t.Chdir(moduleRoot)
	configs, err := filepath.Glob("testdata/*/config.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, configs)
	messageFiles := map[string]string{}
	for _, config := range configs {
		messageFiles[config] = filepath.Join(filepath.Dir(config), "messages.jsonl")
	}
	examples, err := filepath.Glob("examples/*.yaml")
	require.NoError(t, err)
	for _, config := range examples {
		messageFiles[config] = filepath.Join("examples", "messages", strings.TrimSuffix(filepath.Base(config), ".yaml")+".jsonl")
	}
	for config, messageFile := range messageFiles {
		t.Run(config, func(t *testing.T) {
			receivers, err := loadReceivers(t.Context(), []string{config}, zap.NewNop())
			require.NoError(t, err)
			given := readCase(t, messageFile)
			for _, r := range receivers {
				want := replay(t, r.Program, given, func(int) bool { return false })
				assert.Equal(t, want, replay(t, r.Program, given, func(i int) bool { return i == (len(given)-1)/2 }), "halfway")
				assert.Equal(t, want, replay(t, r.Program, given, func(int) bool { return true }), "after each message")
			}
		})
	}
}

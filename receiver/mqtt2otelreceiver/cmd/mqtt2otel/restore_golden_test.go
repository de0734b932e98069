package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
	for _, batch := range r.worker.Flush() {
		require.NoError(r.t, batch.Send(r.t.Context(), output.JSONLines(&r.otlp)))
	}
	r.save()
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

func readCase(t *testing.T, folder string) (given []message.Message) {
	t.Helper()
	file, err := os.Open(filepath.Join(folder, "messages.jsonl"))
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
	for _, config := range configs {
		folder := filepath.Dir(config)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			receivers, err := loadReceivers(t.Context(), []string{config}, zap.NewNop())
			require.NoError(t, err)
			given := readCase(t, folder)
			for _, r := range receivers {
				want := replay(t, r.Program, given, func(int) bool { return false })
				assert.Equal(t, want, replay(t, r.Program, given, func(i int) bool { return i == (len(given)-1)/2 }), "halfway")
				assert.Equal(t, want, replay(t, r.Program, given, func(int) bool { return true }), "after each message")
			}
		})
	}
}

package mqtt2otelreceiver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// runningRules is the version of the rules that is at work. It is replaced whenever a rule file or a table changes.
type runningRules struct {
	program *program.Program
	// engine is for the delivery goroutine alone. Any goroutine may read the rest.
	engine   delivery.Engine
	stats    []*state.RuleStats
	catalogs map[string]protocol.Catalog
}

// currentRules gives other goroutines the running version.
type currentRules struct{ atomic.Pointer[runningRules] }

func (c *currentRules) stats() []*state.RuleStats { return c.Load().stats }

// ofPlant returns a reader of one of the Sparkplug catalog's figures, which is 0 while no rule needs that catalog.
func (c *currentRules) ofPlant(figure func(*sparkplug.Catalog) int64) func() int64 {
	return func() int64 {
		plant, ok := c.Load().catalogs[sparkplug.Format].(*sparkplug.Catalog)
		if !ok {
			return 0
		}
		return figure(plant)
	}
}

// startWorker has a new worker run a program on the receiver's state.
func (r *mqttReceiver) startWorker(compiled *program.Program) *worker.Worker {
	w, engine := r.page.newWorker(compiled, r.state, worker.Settings{
		// Nothing waits for a message that cannot go out, since a protocol asks again.
		Publish:  func(topic string, payload []byte) { r.broker.Publish(topic, payload) },
		Observer: r.observer,
		Unread:   r.page.unread(),
	})
	r.rules.Store(&runningRules{program: compiled, engine: engine, stats: w.Stats(), catalogs: maps.Clone(r.state.Catalogs)})
	return w
}

// route has the buffer and the delivery follow the running rules. Only the delivery goroutine may call it, once that runs.
func (r *mqttReceiver) route(set *delivery.Settings) {
	running := r.rules.Load()
	compiled := running.program
	var consumers []string
	for _, filter := range compiled.Filters() {
		consumers = append(consumers, filter.String())
	}
	order := intake.Order{Keeps: compiled.IsOrdered, Matters: compiled.IsAnnouncement}
	set.Buffer.Reroute(consumers, r.page.sampling(compiled.Route), order)
	set.Engine = running.engine
	set.Signals = compiled.Signals()
	set.LogDetails = r.config.logDetails(compiled)
}

// watchFiles puts changes of rule files and tables into effect. It reads and compiles them while delivery goes on.
func (r *mqttReceiver) watchFiles(ctx context.Context) {
	for looks := time.Tick(rulefile.LookInterval); ; {
		r.reportFiles()
		select {
		case <-ctx.Done():
			return
		case <-looks:
		}
		if r.files.Look(ctx) {
			r.swapRules(ctx, r.files.Program())
		}
	}
}

func (r *mqttReceiver) swapRules(ctx context.Context, compiled *program.Program) {
	added := compiled.FiltersAddedTo(r.rules.Load().program)
	swapped := r.delivery.Update(ctx, func(set *delivery.Settings) {
		w := r.startWorker(compiled)
		w.Bind(set.Buffer.CaughtUpTo(time.Now()))
		w.ExpectReplay(added)
		r.observer.Review()
		r.route(set)
	})
	if !swapped {
		return
	}
	if err := r.telemetry.WatchRules(r.rules.stats()); err != nil {
		r.logger.Warn("The self-metrics of the changed rules are missing", zap.Error(err))
	}
	filters := mqtt.Filters{Required: planFilters(r.logger, r.config, compiled), Optional: compiled.OptionalSubscriptions()}
	for _, route := range added {
		filters.Replay = append(filters.Replay, route.Filter)
	}
	r.broker.SetFilters(filters)
}

func (r *mqttReceiver) reportFiles() {
	var errs []error
	for _, failure := range r.files.Failures() {
		errs = append(errs, fmt.Errorf("%s is wrong, and its latest version is not in use", failure.File))
	}
	r.status.Set(health.Files, errors.Join(errs...))
}

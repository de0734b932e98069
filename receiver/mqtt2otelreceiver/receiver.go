package mqtt2otelreceiver

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/diagnostics"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/statuspage"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/persist"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// drainTimeout bounds the delivery of waiting messages at shutdown. The Collector sets no deadline.
const drainTimeout = 10 * time.Second

// mqttReceiver is one run of the receiver. A reload makes a new one, with nothing blocked and every self-metric at 0.
type mqttReceiver struct {
	config *Config
	logger *zap.Logger
	limit  *safelog.Limiter

	// storage is nil unless the config names one. store keeps the state there, or else in the process.
	storage storage.Client
	store   *persist.Store

	files *rulefile.Loader
	rules currentRules
	state *state.State

	broker   *mqtt.Connection
	delivery *delivery.Loop

	status    health.Status
	observer  *diagnostics.Observer
	telemetry *diagnostics.Telemetry
	page      *statusPage

	stopTasks context.CancelFunc
	tasks     sync.WaitGroup
}

func startReceiver(ctx context.Context, set receiver.Settings, cfg *Config, host component.Host, next output.Consumers) (*mqttReceiver, error) {
	r := &mqttReceiver{config: cfg, logger: set.Logger, limit: safelog.NewLimiter(set.Logger)}
	r.page = newStatusPage(cfg, r.limit)
	r.observer = diagnostics.NewObserver(set.Logger, r.limit, func(err error) { r.status.Set(health.Rules, err) })
	var err error
	r.telemetry, err = diagnostics.NewTelemetry(set)
	if err != nil {
		return nil, err
	}
	if err := r.openStorage(ctx, host, set.ID); err != nil {
		return nil, err
	}
	pipeline, err := r.assemble(ctx, set, host, next)
	if err != nil {
		r.telemetry.Shutdown()
		return nil, errors.Join(err, r.closeStorage(ctx))
	}

	r.delivery = delivery.Start(pipeline)
	// The context of Start ends with the call.
	running, stop := context.WithCancel(context.Background())
	r.stopTasks = stop
	source := r.statusSource(pipeline.Buffer)
	source.Workbench = r.workbenchRoutes(set.ID)
	if err := r.page.start(ctx, set, host, source); err != nil {
		return nil, errors.Join(err, r.shutdown(ctx))
	}
	r.tasks.Go(func() { r.broker.Run(running) })
	r.tasks.Go(func() { r.summarize(running) })
	if r.files.Watches() {
		r.tasks.Go(func() { r.watchFiles(running) })
	}
	return r, nil
}

// assemble builds the path from the broker to the pipelines, and starts none of it.
func (r *mqttReceiver) assemble(ctx context.Context, set receiver.Settings, host component.Host, next output.Consumers) (delivery.Settings, error) {
	var err error
	r.files, err = r.config.loadRules(ctx, program.Settings{Extensions: host.GetExtensions, HasPipeline: next.Has, Logger: r.logger}, r.storage)
	if err != nil {
		return delivery.Settings{}, safelog.Error(err)
	}
	compiled := r.files.Program()
	session, err := sessionSettings(ctx, set, r.config, compiled, r.store.Hostname)
	if err != nil {
		return delivery.Settings{}, err
	}
	report, err := receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{
		ReceiverID:             set.ID,
		Transport:              "mqtt",
		LongLivedCtx:           true,
		ReceiverCreateSettings: set,
	})
	if err != nil {
		return delivery.Settings{}, err
	}

	if err := r.restoreState(ctx, compiled, next, session.ClientID); err != nil {
		return delivery.Settings{}, err
	}

	drops := intake.NewDrops(nil, r.logger, r.limit)
	buffer := intake.NewBuffer(compiled.Limits, nil, drops)
	buffer.Unrouted = r.page.unrouted()
	session.Receive = buffer.Put
	session.Status = &r.status
	if r.config.subscribesForDiscovery() {
		session.Narrower = r.rules.narrower()
	}
	session.Ledger = mqtt.NewLedger(set.ID, session.ClientID, cmp.Or(r.storage, storage.NewNopClient()))
	session.Past = r.store.PastSession()
	session.SessionStarted = r.store.SessionStarted
	r.broker = mqtt.New(session)

	pipeline := delivery.Settings{
		Buffer:    buffer,
		Drops:     drops,
		Store:     r.store,
		Connected: r.broker.Connected,
		Next:      next,
		Retry:     r.config.ErrorBackOff,
		Report:    report,
		Logger:    r.logger,
		Limit:     r.limit,
	}
	r.route(&pipeline)
	return pipeline, r.registerMetrics(buffer, drops)
}

func (r *mqttReceiver) statusSource(buffer *intake.Buffer) statuspage.Source {
	return statuspage.Source{
		Connection:    r.broker.State,
		Shard:         r.rules.Load().program.Shard,
		Health:        &r.status,
		Rules:         r.rules.stats,
		Files:         r.files.Failures,
		Announcements: r.rules.unusableAnnouncements,
		Consumers:     buffer.Consumers,
		Stall:         r.delivery.Stall,
		UnbornNodes:   r.rules.ofPlant((*sparkplug.Catalog).UnbornNodes),
	}
}

// shutdown drains before it disconnects, so that the last acknowledgements reach the broker.
func (r *mqttReceiver) shutdown(ctx context.Context) error {
	r.status.Close()
	draining, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	r.delivery.Stop(draining)
	r.stopTasks()
	r.tasks.Wait()
	r.limit.Summarize()
	r.telemetry.Shutdown()
	r.store.Close()
	return errors.Join(r.page.stop(), r.closeStorage(ctx))
}

func (r *mqttReceiver) summarize(ctx context.Context) {
	for ticks := time.Tick(safelog.SummaryInterval); ; {
		select {
		case <-ticks:
			r.limit.Summarize()
		case <-ctx.Done():
			return
		}
	}
}

func (r *mqttReceiver) registerMetrics(buffer *intake.Buffer, drops *intake.Drops) error {
	connected := func() int64 {
		if r.broker.Connected() {
			return 1
		}
		return 0
	}
	refused := func() int64 { return int64(len(r.broker.State().RefusedFilters)) }
	failingFiles := func() int64 { return int64(len(r.files.Failures())) }
	gaps := r.rules.ofPlant((*sparkplug.Catalog).SequenceGaps)
	t := r.telemetry
	return errors.Join(
		t.WatchRules(r.rules.stats()),
		t.WatchState(r.state),
		t.RegisterReceiverMqtt2otelConnectedCallback(diagnostics.Reading(connected)),
		t.RegisterReceiverMqtt2otelSubscriptionsRefusedCallback(diagnostics.Reading(refused)),
		t.RegisterReceiverMqtt2otelRuleFilesFailingCallback(diagnostics.Reading(failingFiles)),
		t.RegisterReceiverMqtt2otelSparkplugSequenceGapsCallback(diagnostics.Reading(gaps)),
		t.RegisterReceiverMqtt2otelMessagesReceivedCallback(diagnostics.Reading(buffer.Received)),
		t.RegisterReceiverMqtt2otelMessagesUnmatchedCallback(diagnostics.Reading(buffer.Unmatched)),
		t.RegisterReceiverMqtt2otelBufferBytesCallback(diagnostics.Reading(buffer.Bytes)),
		t.RegisterReceiverMqtt2otelMessagesDroppedCallback(drops.Observe),
	)
}

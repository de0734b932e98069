package mqtt2otelreceiver

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/featuregate"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// resumeDelay is how long a signal waits, under partial reloads, to learn
// whether another was stopped alone or the whole Collector is stopping.
const resumeDelay = 5 * time.Second

// groups is global and not keyed by the config's address, because a partial
// reload adds a signal to a running receiver with a new factory and a new config.
var (
	groupsMu sync.Mutex
	groups   = map[groupKey]*group{}
)

type groupKey struct {
	id                 component.ID
	endpoint, clientID string
}

// group is the signals that share one receiver, and so one connection.
type group struct {
	key groupKey

	mu      sync.Mutex
	members []*member
	running *mqttReceiver
	resume  *time.Timer
}

// member is the component that the Collector gets for one signal.
type member struct {
	set receiver.Settings
	cfg *Config
	// next has the consumer of signal alone.
	signal pipeline.Signal
	next   output.Consumers

	group *group
	// host is set by Start.
	host component.Host
	// served is true if the group's running receiver has this member's consumer.
	served bool
}

func join(m *member) *member {
	groupsMu.Lock()
	defer groupsMu.Unlock()
	key := groupKey{m.set.ID, m.cfg.Endpoint, m.cfg.ClientID}
	if groups[key] == nil {
		groups[key] = &group{key: key}
	}
	g := groups[key]
	g.mu.Lock()
	defer g.mu.Unlock()
	// A dry run creates components and never shuts them down.
	g.members = slices.DeleteFunc(g.members, func(old *member) bool { return old.host == nil && old.signal == m.signal })
	m.group, g.members = g, append(g.members, m)
	return m
}

// Start starts the receiver for all signals at the first call. A receiver
// for one alone would acknowledge the others' waiting messages as unmatched.
func (m *member) Start(ctx context.Context, host component.Host) error {
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	m.host = host
	if m.served {
		g.running.status.AddHost(host)
		return nil
	}
	if err := g.stop(ctx); err != nil {
		return err
	}
	return g.start(ctx, m)
}

// Shutdown stops the receiver for all signals at the first call, since this
// one's pipeline may be gone by the second.
func (m *member) Shutdown(ctx context.Context) error {
	defer m.group.forgetIfEmpty()
	g := m.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if !slices.Contains(g.members, m) {
		return nil
	}
	err := g.stop(ctx)
	g.members = slices.DeleteFunc(g.members, func(other *member) bool { return other == m })
	// Only a partial reload stops one signal and keeps the others.
	if len(g.members) > 0 && g.members[0].host != nil && reloadsArePartial() {
		g.resumeLater(g.members[0])
	}
	return err
}

// start runs a receiver for all members, with the settings of one that has started.
func (g *group) start(ctx context.Context, lead *member) error {
	var next output.Consumers
	for _, m := range g.members {
		next = next.With(m.next)
	}
	running, err := startReceiver(ctx, withoutSignal(lead.set), lead.cfg, lead.host, next)
	if err != nil {
		return err
	}
	g.running = running
	for _, m := range g.members {
		m.served = true
		if m.host != nil {
			running.status.AddHost(m.host)
		}
	}
	return nil
}

func (g *group) stop(ctx context.Context) error {
	if g.resume != nil {
		g.resume.Stop()
		g.resume = nil
	}
	running := g.running
	if running == nil {
		return nil
	}
	g.running = nil
	for _, m := range g.members {
		m.served = false
	}
	return running.shutdown(ctx)
}

func (g *group) resumeLater(m *member) {
	var timer *time.Timer
	timer = time.AfterFunc(resumeDelay, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.resume != timer {
			return
		}
		if err := g.start(context.Background(), m); err != nil {
			m.set.Logger.Error("Cannot go on after a partial reload", zap.Error(err))
			componentstatus.ReportStatus(m.host, componentstatus.NewPermanentErrorEvent(err))
		}
	})
	g.resume = timer
}

func (g *group) forgetIfEmpty() {
	groupsMu.Lock()
	defer groupsMu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.members) == 0 && groups[g.key] == g {
		delete(groups, g.key)
	}
}

// withoutSignal takes the name of one signal off the telemetry of a receiver that serves all.
func withoutSignal(set receiver.Settings) receiver.Settings {
	set.Logger = set.Logger.WithOptions(zap.WrapCore(dropSignal[zapcore.Core]))
	set.MeterProvider, set.TracerProvider = dropSignal(set.MeterProvider), dropSignal(set.TracerProvider)
	return set
}

// dropSignal calls a method that the Collector's providers have, and for which its own helper is internal.
func dropSignal[P any](provider P) P {
	if injector, ok := any(provider).(interface{ DropInjectedAttributes(...string) P }); ok {
		return injector.DropInjectedAttributes("otelcol.signal")
	}
	return provider
}

// reloadsArePartial reads a feature gate that the Collector does not export.
func reloadsArePartial() (enabled bool) {
	featuregate.GlobalRegistry().VisitAll(func(gate *featuregate.Gate) {
		enabled = enabled || gate.ID() == "service.partialReload" && gate.IsEnabled()
	})
	return enabled
}

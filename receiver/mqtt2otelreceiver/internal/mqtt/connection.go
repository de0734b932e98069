// Package mqtt keeps the receiver connected and subscribed to its broker.
package mqtt

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
)

const (
	// answerTimeout is how long the broker has to accept a connection or answer a request.
	answerTimeout = 20 * time.Second

	// slowStart is how long the first attempt may take before the status says so.
	slowStart = time.Second

	firstRetry   = 250 * time.Millisecond
	longestRetry = 15 * time.Second
	// retryAfterCut is the longest wait after a connection that worked, since the broker's queue is filling.
	retryAfterCut = 2 * time.Second
	// stable is how long a connection must last for the waits to start again from firstRetry.
	stable = 2 * longestRetry

	// outboxSize is the number of messages that may wait to be published.
	outboxSize = 64

	cannotConnect      = "Cannot connect to the broker"
	subscribedToBroker = "Subscribed to the broker"
)

// Settings configure a Connection.
type Settings struct {
	Broker   Broker
	ClientID string
	// ClientIDIsDefault allows a move to another ID if a second client uses this one.
	ClientIDIsDefault bool
	// KeepAlive and SessionExpiry are whole seconds.
	KeepAlive, SessionExpiry time.Duration
	MaxInFlight              uint16

	Filters []string
	// OptionalFilters are asked for after Filters, and are given up if the broker does not grant them.
	OptionalFilters []string
	// Narrower, if set, returns the filters to have in place of Filters if the broker refuses #.
	Narrower func() []string
	QoS      byte
	Ledger   *Ledger
	// Past tells the messages that earlier receivers took from new ones.
	Past message.PastSession
	// SessionStarted is wire.Session's Started. It may be nil.
	SessionStarted func(count uint64)

	// PayloadLimit and Receive are those of wire.Settings.
	PayloadLimit int
	Receive      func(context.Context, []message.Incoming)

	Logger *zap.Logger
	// LogDetails allows text from the broker in logs and statuses.
	LogDetails bool
	Status     *health.Status
}

// State is what operators may know of a Connection.
type State struct {
	Connected bool
	// Endpoint is the one in use, or else the one that worked last. It holds no secret.
	Endpoint string
	// RefusedFilters are those that the broker refused when it was last asked.
	RefusedFilters []string
}

// Connection is a series of network connections to one session.
type Connection struct {
	set Settings
	// timeout and sharedPatience are fields so that tests can shorten them.
	timeout, sharedPatience time.Duration
	outbox                  chan outgoing
	session                 wire.Session

	// working is the index of the endpoint that worked last.
	working int
	// mqtt5 is true if that version is tried first.
	mqtt5 bool
	// fellBack is true once the fallback to MQTT 3.1.1 has been logged.
	fellBack bool
	// subscribedBefore is true once the rules have had their chance to see the retained messages.
	subscribedBefore bool
	// grantedOptional holds the optional filters that the session has.
	grantedOptional []string
	// wide holds the configured filters once # is given up, and is nil before.
	wide []string
	// hadMessage is true if an earlier connection brought a message.
	hadMessage bool
	// expiry is the session expiry that was last granted.
	expiry time.Duration

	// mayMove is true while the client ID is the default one.
	mayMove bool
	// takeovers has the times at which another client may have taken the session.
	takeovers  []time.Time
	lastEnding ending

	mu    sync.Mutex
	state State
	// change is what SetFilters has asked for, until it is taken. changed signals it.
	change  *Filters
	changed chan struct{}
}

type outgoing struct {
	topic   string
	payload []byte
}

// New returns a Connection that does nothing until Run.
func New(set Settings) *Connection {
	c := &Connection{
		set:            set,
		timeout:        answerTimeout,
		sharedPatience: sharedPatience,
		outbox:         make(chan outgoing, outboxSize),
		changed:        make(chan struct{}, 1),
		mqtt5:          set.Broker.access.ProtocolVersion != Version311,
		expiry:         set.SessionExpiry,
		mayMove:        set.ClientIDIsDefault,
		state:          State{Endpoint: set.Broker.endpoints[0].String()},
	}
	c.session.Started = set.SessionStarted
	c.session.Resume(set.Past, time.Now())
	c.set.Past = message.PastSession{}
	return c
}

// State may be called from any goroutine, and never waits for the broker.
func (c *Connection) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.RefusedFilters = slices.Clone(state.RefusedFilters)
	return state
}

// Connected reports whether the broker has accepted the present connection.
func (c *Connection) Connected() bool {
	return c.State().Connected
}

func (c *Connection) update(change func(*State)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.state)
}

// Publish queues a message for QoS 0, not retained, and never waits.
// It reports false if there is no connection or the queue is full.
func (c *Connection) Publish(topic string, payload []byte) bool {
	if !c.Connected() {
		return false
	}
	select {
	case c.outbox <- outgoing{topic, payload}:
		return true
	default:
		return false
	}
}

// Run connects, and reconnects after every failure. When ctx ends it disconnects in good order.
func (c *Connection) Run(ctx context.Context) {
	c.resumeMove(ctx)
	retry := newRetry()
	attempted := c.reportSlowStart()
	defer attempted()
	for ctx.Err() == nil {
		c.runOnce(ctx, retry, attempted)
	}
}

// runOnce connects, serves the connection until it ends, and waits until the next attempt is due.
// It calls attempted as soon as an attempt to connect has a result.
func (c *Connection) runOnce(ctx context.Context, retry *backoff.ExponentialBackOff, attempted func()) {
	ctrl := c.startControl(ctx)
	defer ctrl.stop()
	l, endpoint, err := c.open(ctx, func(endpoint Endpoint, err error) {
		attempted()
		c.report(cannotConnect, endpoint, err, 0)
	})
	attempted()
	if err != nil {
		c.reportAndWait(ctx, cannotConnect, endpoint, err, retry.NextBackOff())
		return
	}

	opened := time.Now()
	cause := c.serve(ctx, l)
	age := time.Since(opened)
	c.hadMessage = c.hadMessage || l.conn.HadMessage()
	if age > stable {
		retry.Reset()
	}
	wait := retry.NextBackOff()
	if !takenOver(cause) {
		wait = min(wait, retryAfterCut)
	}
	c.reportAndWait(ctx, "Lost the connection to the broker", endpoint, l.explainLoss(cause), wait)
	// After the wait, a fault of the network has had time to close the control connection too.
	mustMove := c.mustMove(l.ending(cause, age), ctrl)
	if mustMove && ctx.Err() == nil {
		c.move(ctx)
		retry.Reset()
	}
}

func (c *Connection) reportAndWait(ctx context.Context, event string, endpoint Endpoint, err error, wait time.Duration) {
	if ctx.Err() == nil {
		c.report(event, endpoint, err, wait)
		sleep(ctx, wait)
	}
}

// reportSlowStart keeps a receiver from looking healthy while its first attempt hangs, until stop is called.
func (c *Connection) reportSlowStart() (stop func()) {
	reported := make(chan struct{})
	timer := time.AfterFunc(slowStart, func() {
		defer close(reported)
		c.set.Status.Set(health.Connection, fmt.Errorf("still connecting to %s", c.set.Broker.endpoints[0]))
	})
	return sync.OnceFunc(func() {
		stopped := timer.Stop()
		if !stopped {
			<-reported
		}
	})
}

func (c *Connection) report(event string, endpoint Endpoint, err error, wait time.Duration) {
	c.loggerFor(endpoint).Warn(event, zap.Error(err), zap.Duration("retry_in", wait.Round(time.Millisecond)))
	c.set.Status.Set(health.Connection, fmt.Errorf("not connected to %s: %w", endpoint, err))
}

func (c *Connection) loggerFor(endpoint Endpoint) *zap.Logger {
	return c.set.Logger.With(zap.Stringer("endpoint", endpoint), zap.String("client_id", c.set.ClientID))
}

// serve subscribes and publishes, and returns why the link ended.
func (c *Connection) serve(ctx context.Context, l *link) error {
	c.update(func(s *State) {
		s.Connected = true
		s.Endpoint = l.endpoint.String()
	})
	defer c.update(func(s *State) { s.Connected = false })
	c.set.Status.Set(health.Connection, nil)
	l.logger.Info("Connected to the broker", zap.Bool("session_present", l.welcome.sessionPresent))
	c.checkSession(l)

	var helpers sync.WaitGroup
	defer helpers.Wait()
	return l.use(ctx, func(ctx context.Context) error {
		helpers.Go(func() { c.publish(ctx, l) })
		if !l.mqtt5 && slices.ContainsFunc(c.set.Filters, isShared) {
			helpers.Go(func() { c.watchSharedGroup(ctx, l) })
		}
		return c.subscribe(ctx, l)
	})
}

func (c *Connection) checkSession(l *link) {
	if c.subscribedBefore && c.set.SessionExpiry > 0 && !l.welcome.sessionPresent {
		text := "The broker has forgotten the session, so messages sent in the meantime are lost; " +
			"turn on its persistence, or raise session_expiry"
		if !l.mqtt5 {
			text += " (ActiveMQ Classic says this even when it has kept the session)"
		}
		l.logger.Warn(text)
	}
	granted := l.welcome.sessionExpiry
	if granted < c.set.SessionExpiry && granted != c.expiry {
		l.logger.Warn("The broker keeps the session for less than session_expiry, so a longer absence loses messages; raise the broker's limit",
			zap.Stringer("session_expiry", c.set.SessionExpiry), zap.Stringer("granted", granted),
			zap.Int64("granted_seconds", int64(granted/time.Second)))
	}
	c.expiry = granted
}

func (c *Connection) publish(ctx context.Context, l *link) {
	for {
		select {
		case out := <-c.outbox:
			if err := l.conn.Publish(out.topic, out.payload, l.welcome.maxPacket); err != nil {
				l.logger.Warn("Cannot publish a message", zap.Error(err))
			}
		case <-ctx.Done():
			return
		}
	}
}

func newRetry() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: longestRetry, Multiplier: 2, RandomizationFactor: 0.2}
}

// sleep returns early if ctx ends.
func sleep(ctx context.Context, wait time.Duration) {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

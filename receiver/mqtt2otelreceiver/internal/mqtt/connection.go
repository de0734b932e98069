// Package mqtt keeps the receiver connected and subscribed to its broker.
package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
)

const (
	// answerTimeout is how long the broker has to accept a connection or answer a request.
	answerTimeout = 20 * time.Second

	firstRetry   = 250 * time.Millisecond
	longestRetry = 15 * time.Second
	// retryAfterCut is the longest wait after a connection that worked, since the broker's queue is filling.
	retryAfterCut = 2 * time.Second
	// stable is how long a connection must last for the waits to start again from firstRetry.
	stable = 2 * longestRetry
)

// Settings configure a Connection.
type Settings struct {
	Endpoint Endpoint
	// TLS is set if the endpoint asks for it.
	TLS *tls.Config
	// MQTT5 is false for MQTT 3.1.1.
	MQTT5    bool
	ClientID string
	Username string
	Password configopaque.String
	// KeepAlive and SessionExpiry are whole seconds.
	KeepAlive, SessionExpiry time.Duration
	MaxInFlight              uint16

	Filters []string
	QoS     byte
	Ledger  *Ledger

	// PayloadLimit and Receive are those of wire.Settings.
	PayloadLimit int
	Receive      func([]wire.Publish)

	Logger *zap.Logger
	// LogDetails allows text from the broker in logs and statuses.
	LogDetails bool
	Status     *health.Status
}

// Connection is a series of network connections to one session.
type Connection struct {
	set       Settings
	logger    *zap.Logger
	timeout   time.Duration
	connected atomic.Bool
	// subscribedBefore is true once the rules have had their chance to see the retained messages.
	subscribedBefore bool
}

// New returns a Connection that does nothing until Run.
func New(set Settings) *Connection {
	return &Connection{
		set:     set,
		logger:  set.Logger.With(zap.Stringer("endpoint", set.Endpoint), zap.String("client_id", set.ClientID)),
		timeout: answerTimeout,
	}
}

// Connected reports whether the broker has accepted the present connection.
func (c *Connection) Connected() bool {
	return c.connected.Load()
}

// Run connects, and reconnects after every failure. When ctx ends it disconnects in good order.
func (c *Connection) Run(ctx context.Context) {
	retry := newRetry()
	for {
		link, err := c.open(ctx)
		wait, event := retry.NextBackOff(), "Cannot connect to the broker"
		if err == nil {
			opened := time.Now()
			cause := c.serve(ctx, link)
			if time.Since(opened) > stable {
				retry.Reset()
				wait = retry.NextBackOff()
			} else if !takenOver(cause) {
				wait = min(wait, retryAfterCut)
			}
			err, event = c.set.explainLoss(cause), "Lost the connection to the broker"
		}
		if ctx.Err() == nil {
			c.logger.Warn(event, zap.Error(err), zap.Duration("retry_in", wait.Round(time.Millisecond)))
			c.set.Status.Set(health.Connection, fmt.Errorf("not connected to %s: %w", c.set.Endpoint, err))
		}
		// Closing waits for room in the intake buffer, so the report comes first.
		if link != nil {
			link.conn.Close()
		}
		if !sleep(ctx, wait) {
			return
		}
	}
}

// link is one network connection that the broker has accepted.
type link struct {
	conn    *wire.Conn
	client  client
	welcome welcome
}

func (c *Connection) open(ctx context.Context) (*link, error) {
	dialing, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	socket, err := c.set.Endpoint.dial(dialing, c.set.TLS)
	if err != nil {
		return nil, explainDial(err)
	}
	l := &link{conn: wire.New(socket, wire.Settings{
		Properties: c.set.MQTT5, Bare: !c.set.Endpoint.scheme.tls && !c.set.Endpoint.scheme.webSocket,
		PayloadLimit: c.set.PayloadLimit, Receive: c.set.Receive,
	})}
	if c.set.MQTT5 {
		l.client = newClient5(&c.set, l.conn.Client())
	} else {
		l.client = newClient311(&c.set, l.conn.Client())
	}
	connecting, cancel := context.WithTimeoutCause(ctx, c.timeout, errNoAnswer)
	defer cancel()
	if l.welcome, err = l.client.connect(connecting); err != nil {
		// A refusal is followed by a close, which says less.
		if _, refused := errors.AsType[*refusalError](err); !refused {
			err = cmp.Or(context.Cause(connecting), context.Cause(l.conn.Context()), err)
		}
		l.conn.Close()
		return nil, explainConnect(err)
	}
	return l, nil
}

// serve subscribes, and returns why the link ended.
func (c *Connection) serve(ctx context.Context, l *link) error {
	l.conn.ExpectPings(l.welcome.keepAlive)
	c.connected.Store(true)
	defer c.connected.Store(false)
	c.set.Status.Set(health.Connection, nil)
	c.logger.Info("Connected to the broker", zap.Bool("session_present", l.welcome.sessionPresent))
	if c.subscribedBefore && c.set.SessionExpiry > 0 && !l.welcome.sessionPresent {
		c.logger.Warn("The broker has forgotten the session, so messages sent in the meantime are lost; " +
			"turn on its persistence, or raise session_expiry")
	}

	alive, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.conn.Context(), cancel)()
	err := c.subscribe(alive, l)
	if err == nil {
		<-alive.Done()
	}
	if cause := context.Cause(l.conn.Context()); cause != nil {
		return cause
	}
	l.conn.Disconnect(l.client.disconnect)
	return cmp.Or(err, ctx.Err())
}

func newRetry() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: longestRetry, Multiplier: 2, RandomizationFactor: 0.2}
}

// sleep reports whether the wait passed before ctx ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

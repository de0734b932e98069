package mqtt

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
)

// A receiver leaves its default client ID after takeoversToMove takeovers within takeoverPeriod.
const (
	takeoversToMove = 3
	takeoverPeriod  = time.Minute
)

// ending says whether another client with the same ID may have ended a connection.
type ending int

const (
	noTakeover ending = iota
	// possibleTakeover is a close with no reason, soon after connecting.
	// MQTT 3.1.1 has no way to tell of a takeover, and not every MQTT 5 broker does.
	possibleTakeover
	certainTakeover
)

// ending judges the error that ended the link after it had been open for age.
func (l *link) ending(cause error, age time.Duration) ending {
	_, hasReason := errors.AsType[*wire.DisconnectError](cause)
	closedByUs := errors.Is(cause, wire.ErrSilent) || errors.Is(cause, wire.ErrNotMQTT) || errors.Is(cause, errNoAnswer)
	// Some brokers refuse a filter by hanging up.
	wasSubscribing := len(l.asked) > 0
	switch {
	case takenOver(cause):
		return certainTakeover
	case hasReason || closedByUs || wasSubscribing || age > stable:
		return noTakeover
	default:
		return possibleTakeover
	}
}

// recentTakeovers counts the certain and possible takeovers within takeoverPeriod.
func (c *Connection) recentTakeovers() int {
	c.takeovers = slices.DeleteFunc(c.takeovers, func(at time.Time) bool { return time.Since(at) > takeoverPeriod })
	return len(c.takeovers)
}

// control is a second connection, with a random client ID and no subscriptions. A bad network or a restart
// of the broker closes both connections, and a takeover closes only the first. A move to another ID leaves
// the session's waiting messages behind, so it must not follow from a bad network.
type control struct {
	connected atomic.Bool
	// stop closes it, and returns once it has ended.
	stop func()
}

// startControl opens a control connection if one more takeover would lead to a move.
// The connection ends by itself once the first one has lasted too long to count.
func (c *Connection) startControl(ctx context.Context) *control {
	if !c.mayMove || c.lastEnding != possibleTakeover || c.recentTakeovers() < takeoversToMove-1 {
		return &control{stop: func() {}}
	}
	ctx, cancel := context.WithTimeout(ctx, stable+retryAfterCut)
	done := make(chan struct{})
	ctrl := &control{stop: func() {
		cancel()
		<-done
	}}
	second := New(Settings{
		Broker:      c.set.Broker,
		ClientID:    randomClientID(),
		KeepAlive:   c.set.KeepAlive,
		MaxInFlight: 1,
		Receive:     func(context.Context, []message.Incoming) {},
		Logger:      zap.NewNop(),
	})
	second.mqtt5 = c.mqtt5
	l, err := second.connect(ctx, c.set.Broker.endpoints[c.working])
	ctrl.connected.Store(err == nil)
	go func() {
		defer close(done)
		if err == nil {
			_ = l.use(ctx, func(context.Context) error { return nil }) // Why it ended does not matter.
			ctrl.connected.Store(false)
		}
	}()
	return ctrl
}

// mustMove notes how a connection ended, and reports whether it is time to leave the default client ID.
func (c *Connection) mustMove(end ending, ctrl *control) bool {
	c.lastEnding = end
	if !c.mayMove || end == noTakeover {
		return false
	}
	c.takeovers = append(c.takeovers, time.Now())
	isConfirmed := end == certainTakeover || ctrl.connected.Load()
	return c.recentTakeovers() >= takeoversToMove && isConfirmed
}

// move leaves the default client ID for one that also depends on the filters.
func (c *Connection) move(ctx context.Context) {
	c.leaveSession(ctx)
	moved := movedClientID(c.set.ClientID, c.set.Filters)
	c.set.Logger.Warn("Another client uses the default client ID, so the receiver moves to a new one; give each receiver its own client_id",
		zap.String("default_client_id", c.set.ClientID), zap.String("client_id", moved))
	if err := c.set.Ledger.SaveMove(ctx, moved); err != nil {
		c.set.Logger.Warn("After a restart, the receiver will use the default client ID again", zap.Error(err))
	}
	c.useClientID(moved)
	c.session.Reset()
}

// leaveSession takes this receiver's filters out of the session that the other client may keep.
// Where they overlap with its own, it would get messages twice.
func (c *Connection) leaveSession(ctx context.Context) {
	l, err := c.connect(ctx, c.set.Broker.endpoints[c.working])
	if err != nil {
		return
	}
	defer l.conn.Close()
	if _, err := c.unsubscribe(ctx, l, slices.Concat(c.set.Filters, c.grantedOptional)); err == nil {
		l.conn.Disconnect(l.client.disconnect)
	}
}

// resumeMove goes on with the client ID that an earlier run moved to, if there is one.
func (c *Connection) resumeMove(ctx context.Context) {
	if !c.mayMove {
		return
	}
	moved, err := c.set.Ledger.LoadMove(ctx)
	if err != nil {
		c.set.Logger.Warn("The receiver uses the default client ID, though it may have moved to another", zap.Error(err))
	}
	if moved != "" {
		c.useClientID(moved)
	}
}

func (c *Connection) useClientID(id string) {
	c.set.ClientID = id
	c.set.Ledger = c.set.Ledger.ForClient(id)
	c.mayMove = false
	c.subscribedBefore = false
}

package mqtt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
)

// sharedPatience is how long a shared group may bring nothing before that is worth a warning.
const sharedPatience = 30 * time.Second

var errUnsubscribeRefused = errors.New("the broker refused to unsubscribe")

// subscribe brings the session to the configured filters, and asks again for
// refused ones until it has them all. An error means that the link is of no more use.
func (c *Connection) subscribe(ctx context.Context, l *link) error {
	stale := c.staleFilters(ctx, l)
	// Noted before it is asked for, so that a crash cannot leave a filter that nobody knows of.
	c.note(ctx, l, stale)
	// The new ones come first: an overlap of one round trip may double a message, but a gap would lose it.
	refused, err := c.obtain(ctx, l, c.set.Filters, !c.subscribedBefore)
	if err != nil {
		return err
	}
	if err := c.remove(ctx, l, stale); err != nil {
		return err
	}
	c.subscribedBefore = true
	for retry, asked := newRetry(), len(c.set.Filters); ; {
		if len(refused) < asked || asked == 0 {
			granted := slices.DeleteFunc(slices.Clone(c.set.Filters), func(filter string) bool { return slices.Contains(refused, filter) })
			l.logger.Info(subscribedToBroker, zap.Strings("filters", granted))
		}
		if asked = len(refused); asked == 0 || !sleep(ctx, time.Second+retry.NextBackOff()) {
			return nil
		}
		if refused, err = c.obtain(ctx, l, refused, true); err != nil {
			return err
		}
	}
}

// obtain requests filters, reports how that went, and returns those that were refused.
func (c *Connection) obtain(ctx context.Context, l *link, filters []string, replay bool) ([]string, error) {
	refused, err := c.request(ctx, l, filters, replay)
	if err != nil {
		return nil, err
	}
	problem := refused.explain("list filters that it allows under subscriptions")
	c.update(func(s *State) { s.RefusedFilters = refused.filters() })
	c.set.Status.Set(health.Subscriptions, problem)
	if problem != nil {
		l.logger.Warn("Cannot subscribe to every filter; asking again later", zap.Error(problem))
	}
	return refused.filters(), nil
}

// request subscribes to those filters that the broker has not ruled out.
func (c *Connection) request(ctx context.Context, l *link, filters []string, replay bool) (refusals, error) {
	possible, refused := l.welcome.screen(filters)
	for packet := range inPackets(possible, l.welcome.maxPacket) {
		var grants []grant
		l.asked = packet
		if err := c.ask(ctx, l, func(ctx context.Context) (err error) {
			grants, err = l.client.subscribe(ctx, packet, min(c.set.QoS, l.welcome.maxQoS), replay)
			return err
		}); err != nil {
			return nil, fmt.Errorf("subscribing: %w", err)
		}
		l.asked = nil
		for i, grant := range grants {
			if grant.refusal != "" {
				refused = append(refused, refusal{filter: packet[i], reason: grant.refusal})
			} else if grant.qos < c.set.QoS {
				l.logger.Warn("The broker granted a lower QoS than was asked for",
					zap.String("filter", packet[i]), zap.Uint8("asked", c.set.QoS), zap.Uint8("granted", grant.qos))
			}
		}
	}
	return refused, nil
}

// watchSharedGroup warns if a shared group brings nothing. MQTT 3.1.1 has no
// shared subscriptions, and a broker that has not added them grants $share/ as a plain topic level.
func (c *Connection) watchSharedGroup(ctx context.Context, l *link) {
	if !l.mqtt5 && slices.ContainsFunc(c.set.Filters, isShared) && sleep(ctx, c.sharedPatience) && !l.conn.HadMessage() {
		l.logger.Warn("No message has come through shared_group; if devices are publishing, the broker lacks shared subscriptions, so remove that key")
	}
}

// staleFilters returns those that an earlier config left in the session.
func (c *Connection) staleFilters(ctx context.Context, l *link) []string {
	// With MQTT 3.1.1, some brokers resume a session without saying so.
	if !l.welcome.sessionPresent && (l.mqtt5 || c.set.SessionExpiry == 0) {
		return nil
	}
	held, err := c.set.Ledger.Load(ctx)
	if err != nil {
		l.logger.Warn("Filters of an earlier configuration may stay in the session", zap.Error(err))
	}
	return slices.DeleteFunc(held, func(filter string) bool { return slices.Contains(c.set.Filters, filter) })
}

func (c *Connection) remove(ctx context.Context, l *link, stale []string) error {
	if len(stale) == 0 {
		return nil
	}
	possible, impossible := l.welcome.screen(stale)
	kept := impossible.filters()
	for packet := range inPackets(possible, l.welcome.maxPacket) {
		switch err := c.ask(ctx, l, func(ctx context.Context) error { return l.client.unsubscribe(ctx, packet) }); {
		case err == nil:
			l.logger.Info("Unsubscribed from filters that are no longer configured", zap.Strings("filters", packet))
		case errors.Is(err, errUnsubscribeRefused):
			l.logger.Warn("The broker refused to unsubscribe; connect once with session_expiry 0 to clear the session", zap.Strings("filters", packet))
			kept = append(kept, packet...)
		default:
			return fmt.Errorf("unsubscribing: %w", err)
		}
	}
	c.note(ctx, l, kept)
	return nil
}

// note records that the session may hold the configured filters and the stale ones.
func (c *Connection) note(ctx context.Context, l *link, stale []string) {
	if err := c.set.Ledger.Save(ctx, slices.Concat(c.set.Filters, stale)); err != nil {
		l.logger.Warn("After a restart, filters that are no longer configured may stay in the session", zap.Error(err))
	}
}

// ask runs a request under the timeout, which is put off while its answer cannot be read.
func (c *Connection) ask(ctx context.Context, l *link, request func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for sleep(ctx, c.timeout) {
			if !l.conn.Backlogged() {
				cancel(errNoAnswer)
			}
		}
	}()
	if err := request(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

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

// filtersPerPacket is the most that AWS IoT Core takes; it disconnects at a ninth.
const filtersPerPacket = 8

var errUnsubscribeRefused = errors.New("the broker refused to unsubscribe")

// subscribe brings the session to the configured filters, and asks again for
// refused ones until it has them all. An error means that the link is of no more use.
func (c *Connection) subscribe(ctx context.Context, l *link) error {
	stale := c.staleFilters(ctx, l)
	// Noted before it is asked for, so that a crash cannot leave a filter that nobody knows of.
	c.note(ctx, stale)
	// The new ones come first: an overlap of one round trip may double a message, but a gap would lose it.
	refused, err := c.request(ctx, l, c.set.Filters, !c.subscribedBefore)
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
			c.logger.Info("Subscribed to the broker", zap.Strings("filters", granted))
		}
		if asked = len(refused); asked == 0 || !sleep(ctx, time.Second+retry.NextBackOff()) {
			return nil
		}
		if refused, err = c.request(ctx, l, refused, true); err != nil {
			return err
		}
	}
}

// request subscribes to filters, reports how that went, and returns those that were refused.
func (c *Connection) request(ctx context.Context, l *link, filters []string, replay bool) (refused []string, _ error) {
	var problems []error
	for packet := range slices.Chunk(filters, filtersPerPacket) {
		var grants []grant
		if err := c.ask(ctx, l, func(ctx context.Context) (err error) {
			grants, err = l.client.subscribe(ctx, packet, min(c.set.QoS, l.welcome.maxQoS), replay)
			return err
		}); err != nil {
			return nil, fmt.Errorf("subscribing: %w", err)
		}
		for i, grant := range grants {
			if grant.refusal != "" {
				refused = append(refused, packet[i])
				problems = append(problems, fmt.Errorf("%q: %s", packet[i], grant.refusal))
			} else if grant.qos < c.set.QoS {
				c.logger.Warn("The broker granted a lower QoS than was asked for",
					zap.String("filter", packet[i]), zap.Uint8("asked", c.set.QoS), zap.Uint8("granted", grant.qos))
			}
		}
	}
	problem := errors.Join(problems...)
	if problem != nil {
		problem = fmt.Errorf("the broker refused %w; allow that in its access rules, or list filters that it allows under subscriptions", problem)
		c.logger.Warn("Cannot subscribe to every filter; asking again later", zap.Error(problem))
	}
	c.set.Status.Set(health.Subscriptions, problem)
	return refused, nil
}

// staleFilters returns those that an earlier config left in the session.
func (c *Connection) staleFilters(ctx context.Context, l *link) []string {
	if !l.welcome.sessionPresent {
		return nil
	}
	held, err := c.set.Ledger.Load(ctx)
	if err != nil {
		c.logger.Warn("Filters of an earlier configuration may stay in the session", zap.Error(err))
	}
	return slices.DeleteFunc(held, func(filter string) bool { return slices.Contains(c.set.Filters, filter) })
}

func (c *Connection) remove(ctx context.Context, l *link, stale []string) error {
	if len(stale) == 0 {
		return nil
	}
	var kept []string
	for packet := range slices.Chunk(stale, filtersPerPacket) {
		switch err := c.ask(ctx, l, func(ctx context.Context) error { return l.client.unsubscribe(ctx, packet) }); {
		case err == nil:
			c.logger.Info("Unsubscribed from filters that are no longer configured", zap.Strings("filters", packet))
		case errors.Is(err, errUnsubscribeRefused):
			c.logger.Warn("The broker refused to unsubscribe; connect once with session_expiry 0 to clear the session", zap.Strings("filters", packet))
			kept = append(kept, packet...)
		default:
			return fmt.Errorf("unsubscribing: %w", err)
		}
	}
	c.note(ctx, kept)
	return nil
}

// note records that the session may hold the configured filters and the stale ones.
func (c *Connection) note(ctx context.Context, stale []string) {
	if err := c.set.Ledger.Save(ctx, slices.Concat(c.set.Filters, stale)); err != nil {
		c.logger.Warn("After a restart, filters that are no longer configured may stay in the session", zap.Error(err))
	}
}

// ask runs a request under the timeout, which is put off while its answer cannot be read.
func (c *Connection) ask(ctx context.Context, l *link, request func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for sleep(ctx, c.timeout) {
			if !l.conn.Paused() {
				cancel(errNoAnswer)
			}
		}
	}()
	if err := request(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

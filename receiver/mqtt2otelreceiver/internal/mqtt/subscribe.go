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

// subscribe brings the session to the configured filters, follows their changes, and asks again for refused ones.
// It returns when ctx ends, or with an error if the link is of no more use.
func (c *Connection) subscribe(ctx context.Context, l *link) error {
	if !c.subscribedBefore {
		// The first subscription brings all retained messages anyway.
		c.takeChange()
	}
	first := exchange{ask: c.set.Filters, stale: c.staleFilters(ctx, l), replay: !c.subscribedBefore, optional: true}
	refused, err := c.exchange(ctx, l, first)
	if err != nil {
		return err
	}
	c.subscribedBefore = true
	c.logGranted(l, len(c.set.Filters), refused)
	retry := newRetry()
	var askAgain <-chan time.Time
	for err == nil {
		if len(refused) > 0 && askAgain == nil {
			askAgain = time.After(time.Second + retry.NextBackOff())
		}
		var lookAgain <-chan time.Time
		if c.wide != nil {
			lookAgain = time.After(narrowInterval)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-lookAgain:
			c.followNarrower()
		case <-c.changed:
			askAgain = nil
			refused, err = c.applyChange(ctx, l, refused)
		case <-askAgain:
			askAgain = nil
			refused, err = c.askAgain(ctx, l, refused)
		}
	}
	return err
}

func (c *Connection) askAgain(ctx context.Context, l *link, asked []string) ([]string, error) {
	refused, err := c.obtain(ctx, l, subscription{filters: asked, replay: true}, nil)
	if err == nil {
		c.logGranted(l, len(asked), refused)
	}
	return refused, err
}

// exchange is a change of the session's filters.
type exchange struct {
	ask, stale []string
	// replay asks for the retained messages of ask, even where the session has the filter already.
	replay bool
	// optional is true if the optional filters are to be asked for too.
	optional bool
}

// exchange subscribes and then unsubscribes, and returns the filters that were refused.
func (c *Connection) exchange(ctx context.Context, l *link, change exchange) ([]string, error) {
	// The filters are recorded before they are asked for, so that a crash cannot leave an unknown one in the session.
	c.recordFilters(ctx, l, change.stale)
	request := subscription{filters: change.ask, replay: change.replay}
	if o := newOverlap(change.ask, change.stale, l.overlap.Load()); o != nil && l.welcome.hasSubscriptionIDs {
		l.overlap.Store(o)
		request.id = o.id
	}
	refused, err := c.obtain(ctx, l, request, change.stale)
	if err == nil && change.optional {
		err = c.obtainOptional(ctx, l, change.stale)
	}
	if err != nil {
		return nil, err
	}
	if request.id != 0 {
		sleep(ctx, overlapTime)
	}
	return refused, c.remove(ctx, l, without(change.stale, c.set.Filters))
}

// logGranted lists the filters that the session has now, unless the broker refused all that were asked for.
func (c *Connection) logGranted(l *link, asked int, refused []string) {
	if asked > 0 && len(refused) == asked {
		return
	}
	granted := without(slices.Concat(c.set.Filters, c.grantedOptional), refused)
	l.logger.Info(subscribedToBroker, zap.Strings("filters", granted))
}

// obtain requests filters, reports how that went, and returns those that were refused.
func (c *Connection) obtain(ctx context.Context, l *link, wanted subscription, stale []string) ([]string, error) {
	refused, err := c.request(ctx, l, wanted)
	if err == nil && c.narrow(l, refused.filters()) {
		c.recordFilters(ctx, l, stale)
		wanted.filters = c.set.Filters
		refused, err = c.request(ctx, l, wanted)
	}
	if err != nil {
		if !c.subscribedBefore {
			// Some brokers hang up on a filter that they do not allow.
			c.narrow(l, l.asked)
		}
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

// obtainOptional requests the optional filters, with their retained messages at each connection.
// One that the broker refuses is not asked for again. Neither is any, if the connection ends before the answer, since some brokers hang up.
func (c *Connection) obtainOptional(ctx context.Context, l *link, stale []string) error {
	asked := c.set.OptionalFilters
	if len(asked) == 0 {
		return nil
	}
	refused, err := c.request(ctx, l, subscription{filters: asked, replay: true})
	// Filters that the broker has granted before cannot be why the connection ended.
	if err != nil && len(c.grantedOptional) > 0 {
		return err
	}
	givenUp := refused.filters()
	if err != nil {
		givenUp = asked
	}
	c.grantedOptional = without(asked, givenUp)
	c.set.OptionalFilters = c.grantedOptional
	if len(givenUp) > 0 {
		l.logger.Info("Going on without optional filters that the broker did not grant", zap.Strings("filters", givenUp))
	}
	if err == nil {
		c.recordFilters(ctx, l, stale)
	}
	return err
}

// request subscribes to those filters that the broker has not ruled out.
func (c *Connection) request(ctx context.Context, l *link, wanted subscription) (refusals, error) {
	possible, refused := l.welcome.screen(wanted.filters)
	room := l.welcome.maxPacket
	if wanted.id != 0 {
		room -= subscriptionIDSize
	}
	for packet := range inPackets(possible, room) {
		wanted.filters = packet
		var grants []grant
		l.asked = packet
		err := c.ask(ctx, l, func(ctx context.Context) (err error) {
			grants, err = l.client.subscribe(ctx, wanted, min(c.set.QoS, l.welcome.maxQoS))
			return err
		})
		if err != nil {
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
	sleep(ctx, c.sharedPatience)
	if ctx.Err() == nil && !c.hadMessage && !l.conn.HadMessage() {
		l.logger.Warn("No message has come through shared_group; " +
			"if devices are publishing, the broker lacks shared subscriptions, so remove that key")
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
	return without(held, slices.Concat(c.set.Filters, c.set.OptionalFilters))
}

// remove takes stale filters out of the session and the ledger.
func (c *Connection) remove(ctx context.Context, l *link, stale []string) error {
	if len(stale) == 0 {
		return nil
	}
	kept, err := c.unsubscribe(ctx, l, stale)
	if err != nil {
		return err
	}
	removed := without(stale, kept)
	if len(removed) > 0 {
		l.logger.Info("Unsubscribed from filters that are no longer configured", zap.Strings("filters", removed))
	}
	c.recordFilters(ctx, l, kept)
	return nil
}

// unsubscribe returns the filters that the session keeps all the same.
func (c *Connection) unsubscribe(ctx context.Context, l *link, filters []string) ([]string, error) {
	possible, impossible := l.welcome.screen(filters)
	kept := impossible.filters()
	for packet := range inPackets(possible, l.welcome.maxPacket) {
		err := c.ask(ctx, l, func(ctx context.Context) error { return l.client.unsubscribe(ctx, packet) })
		if errors.Is(err, errUnsubscribeRefused) {
			l.logger.Warn("The broker refused to unsubscribe; connect once with session_expiry 0 to clear the session",
				zap.Strings("filters", packet))
			kept = append(kept, packet...)
		} else if err != nil {
			return nil, fmt.Errorf("unsubscribing: %w", err)
		}
	}
	return kept, nil
}

// recordFilters writes to the ledger that the session may hold the configured filters and the stale ones.
func (c *Connection) recordFilters(ctx context.Context, l *link, stale []string) {
	if err := c.set.Ledger.Save(ctx, slices.Concat(c.set.Filters, c.grantedOptional, stale)); err != nil {
		l.logger.Warn("After a restart, filters that are no longer configured may stay in the session", zap.Error(err))
	}
}

// ask runs a request with a timeout. The timeout starts again while the answer may be waiting behind messages.
func (c *Connection) ask(ctx context.Context, l *link, request func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for ctx.Err() == nil {
			sleep(ctx, c.timeout)
			if ctx.Err() == nil && !l.conn.Backlogged() {
				cancel(errNoAnswer)
			}
		}
	}()
	if err := request(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

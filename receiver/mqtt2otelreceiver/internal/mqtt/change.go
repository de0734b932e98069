package mqtt

import (
	"context"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Filters is what a session is to be subscribed to.
type Filters struct {
	// Required and Optional are Settings.Filters and Settings.OptionalFilters.
	Required, Optional []string
	// Replay lists filters whose retained messages are wanted again, even if the session covers them already.
	Replay []string
}

// SetFilters changes the subscriptions, and keeps the connection. It never waits, and any goroutine may call it.
// The retained messages that the change brings are marked as Replayed.
func (c *Connection) SetFilters(wanted Filters) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setChange(wanted)
}

// setChange needs the lock.
func (c *Connection) setChange(wanted Filters) {
	if c.change != nil {
		wanted.Replay = slices.Concat(c.change.Replay, wanted.Replay)
	}
	c.change = &wanted
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// takeChange makes the filters of the last SetFilters the configured ones. It returns nil if they are already.
func (c *Connection) takeChange() *Filters {
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted := c.change
	c.change = nil
	if wanted != nil {
		wanted.Required = c.narrowed(wanted.Required)
		c.set.Filters = wanted.Required
		c.set.OptionalFilters = wanted.Optional
	}
	return wanted
}

// applyChange brings a session that has its filters to those of the last SetFilters.
// It takes the filters that the broker has refused so far, and returns those that it refuses now.
func (c *Connection) applyChange(ctx context.Context, l *link, refused []string) ([]string, error) {
	held := without(slices.Concat(c.set.Filters, c.grantedOptional), refused)
	wanted := c.takeChange()
	if wanted == nil {
		return refused, nil
	}
	replayed := topic.NewSet(wanted.Replay)
	isHeld := setOf(held)
	needsAsking := func(filter string) bool { return !isHeld[filter] || len(replayed.Overlapping(filter)) > 0 }
	var ask []string
	for _, filter := range wanted.Required {
		if needsAsking(filter) {
			ask = append(ask, filter)
		}
	}
	stale := without(held, slices.Concat(wanted.Required, wanted.Optional))
	l.replaying.Store(true)
	refused, err := c.exchange(ctx, l, exchange{
		ask:      ask,
		stale:    stale,
		replay:   true,
		optional: slices.ContainsFunc(wanted.Optional, needsAsking),
	})
	c.grantedOptional = without(c.grantedOptional, stale)
	if err == nil && len(ask)+len(stale) > 0 {
		c.logGranted(l, len(ask), refused)
	}
	return refused, err
}

// without returns a copy of filters that lacks the others.
func without(filters, others []string) []string {
	isOther := setOf(others)
	return slices.DeleteFunc(slices.Clone(filters), func(filter string) bool { return isOther[filter] })
}

func setOf(filters []string) map[string]bool {
	set := make(map[string]bool, len(filters))
	for _, filter := range filters {
		set[filter] = true
	}
	return set
}

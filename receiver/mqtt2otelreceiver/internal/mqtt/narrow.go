package mqtt

import (
	"slices"
	"time"
)

// A broker may refuse the filter #. Settings.Narrower then says which filters to have in its place, and those change while it runs.

const (
	everyTopic = "#"
	// narrowInterval is how often the filters in its place are looked at.
	narrowInterval = 250 * time.Millisecond
)

// narrow gives up # if it is among some filters that the broker did not grant, and reports whether it did.
func (c *Connection) narrow(l *link, denied []string) bool {
	if c.set.Narrower == nil || c.wide != nil || !slices.Contains(denied, everyTopic) {
		return false
	}
	l.logger.Info("The broker did not grant #, so the receiver subscribes to the announcements and to each topic that they name")
	c.wide = c.set.Filters
	c.set.Filters = c.narrowed(c.wide)
	return true
}

// narrowed returns the filters to ask for in place of the configured ones.
func (c *Connection) narrowed(filters []string) []string {
	if c.wide == nil {
		return filters
	}
	c.wide = filters
	if !slices.Contains(filters, everyTopic) {
		return filters
	}
	return c.set.Narrower()
}

// followNarrower asks for a change of filters if those in place of # are no longer the same.
func (c *Connection) followNarrower() {
	if slices.Equal(c.narrowed(c.wide), c.set.Filters) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.change == nil {
		c.setChange(Filters{Required: c.wide, Optional: c.set.OptionalFilters})
	}
}

package worker

import (
	"fmt"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
)

// newFollower returns the rule as it runs for the devices of other shards, with only its availability items.
func (w *Worker) newFollower(compiled *program.Rule) *rule {
	reduced := *compiled
	reduced.Items = slices.DeleteFunc(slices.Clone(compiled.Items), func(it *program.Item) bool { return !it.MayBeAvailability() })
	follower := w.newRule(&reduced)
	follower.isFollower = true
	return follower
}

// applyShare does the shard's part of a rule's work on the message at hand.
func (w *Worker) applyShare(r *rule, route *program.Route) {
	topic := w.run.env.Message.Topic
	duty := w.program.DutyFor(route, topic)
	if duty == program.Run {
		if !w.wheres.skip(route.Rule, &w.run) {
			w.applyUnlessClaimed(r, route)
		}
		return
	}
	if duty == program.Follow {
		// The follower's failures are the rule's too.
		w.wheres.entries[route.Rule].isIdle = false
		if r.follower == nil {
			r.follower = w.newFollower(r.Rule)
		}
		r.follower.expectsReplay = r.expectsReplay
		w.applyUnlessClaimed(r.follower, route)
	}
	if explain := w.settings.Explain; explain != nil {
		place := Place{Rule: r.Name}
		if duty == program.Leave {
			explain(Step{Place: place, ReadsBytes: r.ReadsBytes})
		}
		owner := w.program.KeyOf(route, topic).Among(w.program.Shard.Count)
		explain(Step{Place: place, Advice: fmt.Sprintf("the message belongs to shard %d, and this is shard %d", owner, w.program.Shard.Index)})
	}
}

// Owns implements protocol.Host.
func (c *catalog) Owns(key shard.Key) bool { return c.worker.program.OwnsDevice(c.used, key) }

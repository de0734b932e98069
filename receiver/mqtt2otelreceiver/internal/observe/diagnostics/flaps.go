package diagnostics

import (
	"hash/maphash"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

const (
	// quietTime is how long the log stays quiet about something after it has told of its block.
	quietTime = 10 * time.Minute
	// maxFlaps bounds the table. Past it the log's own rate limit still holds.
	maxFlaps = 50_000
)

var flapSeed = maphash.MakeSeed()

// flaps keeps the log quiet about blocks and deactivations that heal and come back.
// It is keyed by a hash of the rule, item and leaf and, for a block, the topic.
type flaps map[uint64]flap

type flap struct {
	// since is when the block was logged.
	since     time.Time
	recovered bool
}

// allow reports whether a change is worth a line: one block and one recovery in each quietTime.
func (f flaps) allow(place worker.Place, change blocking.Change) bool {
	if !place.Policy.Heals || change == blocking.Unchanged {
		return true
	}
	if change == blocking.RetryFailed {
		return false
	}
	who := [4]string{place.Rule, place.Item, place.Leaf}
	if change == blocking.Blocked || change == blocking.Unblocked {
		who[3] = place.Message.Topic
	}
	key := maphash.Comparable(flapSeed, who)
	last, known := f[key]
	now := place.Message.Received

	if change == blocking.Unblocked || change == blocking.Reactivated {
		if !known || last.recovered {
			return false
		}
		f[key] = flap{since: last.since, recovered: true}
		return true
	}
	if known && now.Sub(last.since) < quietTime {
		return false
	}
	if len(f) >= maxFlaps {
		clear(f)
	}
	f[key] = flap{since: now}
	return true
}

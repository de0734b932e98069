// Package shard says which replica a device belongs to, and whether two rules could feed one series from two replicas.
package shard

import (
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// Shard is one of Count replicas that all get every message. The zero value owns everything.
type Shard struct {
	Index, Count int
}

// IsOneOfMany reports whether there are other shards.
func (s Shard) IsOneOfMany() bool { return s.Count > 1 }

// Label names the shard for people. It is empty if there are no others.
func (s Shard) Label() string {
	if !s.IsOneOfMany() {
		return ""
	}
	return fmt.Sprintf("shard %d of %d", s.Index, s.Count)
}

// Owns reports whether a key belongs to this shard.
func (s Shard) Owns(k Key) bool { return k.Among(s.Count) == s.Index }

// Key stands for the values that name a device, in any order.
// Replicas of different releases must agree on it, so the arithmetic of this file can never change.
type Key uint64

// Whole is the key of all that is not divided. It belongs to shard 0 at every count.
const Whole Key = 0

// With returns the key with one more value.
func (k Key) With(value string) Key { return k + Key(xxhash.Sum64String(value)) }

// Among returns the index of the key's shard. This is the jump consistent hash of Lamping and Veach (arXiv:1406.2294):
// a further shard takes an equal part from each of the others, and nothing else moves.
func (k Key) Among(count int) int {
	const multiplier = 2862933555777941757
	var index, next int64
	for next < int64(count) {
		index = next
		k = k*multiplier + 1
		next = (index + 1) << 31 / int64(k>>33+1)
	}
	return int(index)
}

package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
)

// maxShards is far above what a broker can feed, since each shard gets every message.
const maxShards = 1024

// Shard is a replica's place among those that divide the devices. Its numbers may be quoted, as a Helm template leaves them.
type Shard struct {
	Index Text `mapstructure:"index"`
	Count Text `mapstructure:"count"`
}

// Parse returns the shard that owns everything for nil. An index has no default, or an unset variable would make every replica shard 0.
func (s *Shard) Parse() (shard.Shard, error) {
	if s == nil {
		return shard.Shard{}, nil
	}
	count, err := strconv.Atoi(strings.TrimSpace(string(s.Count)))
	if err != nil || count < 1 || count > maxShards {
		return shard.Shard{}, fmt.Errorf("shard.count: must be the number of replicas, from 1 to %d", maxShards)
	}
	if s.Index == "" {
		return shard.Shard{}, errors.New("shard.index: is required; if it comes from a variable, that is not set")
	}
	index, err := strconv.Atoi(strings.TrimSpace(string(s.Index)))
	if err != nil || index < 0 || index >= count {
		return shard.Shard{}, fmt.Errorf("shard.index: is %q, and with a count of %d must be from 0 to %d", s.Index, count, count-1)
	}
	return shard.Shard{Index: index, Count: count}, nil
}

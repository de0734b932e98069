package worker

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// sumSet holds the counters and histograms that one run has staged readings for.
type sumSet struct {
	// attributes holds the encoded attribute sets of each metric.
	attributes map[sumMetric]map[attribute.Key]struct{}
	// sorted and key are scratch memory.
	sorted attribute.Set
	key    []byte
}

type sumMetric struct {
	origin telemetry.Origin
	name   string
}

// add reports whether the reading is the first of its series.
func (s *sumSet) add(r *series.Reading) bool {
	s.sorted = append(s.sorted[:0], r.Attributes...)
	s.key = s.sorted.AppendKey(s.key[:0])
	metric := sumMetric{origin: r.Metric.Origin, name: r.Metric.Name}
	sets := s.attributes[metric]
	if _, seen := sets[attribute.Key(s.key)]; seen {
		return false
	}
	if sets == nil {
		if s.attributes == nil {
			s.attributes = map[sumMetric]map[attribute.Key]struct{}{}
		}
		sets = map[attribute.Key]struct{}{}
		s.attributes[metric] = sets
	}
	sets[attribute.Key(s.key)] = struct{}{}
	return true
}

func (s *sumSet) reset() {
	if s.attributes != nil {
		*s = sumSet{}
	}
}

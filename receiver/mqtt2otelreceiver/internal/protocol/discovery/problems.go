package discovery

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// maxProblems bounds the list. Further ones are still counted as failures of the rule.
const maxProblems = 1000

// problemList is safe for concurrent use.
type problemList struct {
	mutex   sync.Mutex
	byTopic map[string][]protocol.Problem
	count   int
}

func (l *problemList) add(p protocol.Problem) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.count == maxProblems {
		return
	}
	if l.byTopic == nil {
		l.byTopic = map[string][]protocol.Problem{}
	}
	p.Topic = strings.Clone(record.Shorten(p.Topic))
	l.byTopic[p.Topic] = append(l.byTopic[p.Topic], p)
	l.count++
}

func (l *problemList) clear(topic string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	topic = record.Shorten(topic)
	l.count -= len(l.byTopic[topic])
	delete(l.byTopic, topic)
}

func (l *problemList) all() []protocol.Problem {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var all []protocol.Problem
	for _, topic := range slices.Sorted(maps.Keys(l.byTopic)) {
		all = append(all, l.byTopic[topic]...)
	}
	return all
}

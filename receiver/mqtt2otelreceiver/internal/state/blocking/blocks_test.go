package blocking

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestAReaderKeepsItsPlaceWhileBlocksComeAndGo(t *testing.T) {
	const count = 4 * entriesPerLock
	s := NewTable(config.Policy{BlockTopics: true, FailuresBeforeBlock: 1}, 10*count).NewSubject("", &Gauges{})
	for i := range count {
		s.Fail(Failure{Topic: NameOf(strconv.Itoa(i))})
	}
	var want, got []string
	for b := range s.table.Blocks() {
		got = append(got, b.Topic)
		s.Fail(Failure{Topic: NameOf("new/" + b.Topic)})
		// The reader would go on from this one.
		s.Succeed(NameOf(strconv.Itoa(entriesPerLock)).Hash)
	}
	for i := range count {
		if i != entriesPerLock {
			want = append(want, strconv.Itoa(i))
		}
	}
	assert.Equal(t, want, got)
}

package statuspage

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

func TestANewTopicIsListedFirstHoweverBusyTheOthersAre(t *testing.T) {
	r := newRig(t, plugs)
	for round := range 200 {
		for i := range 300 {
			r.unmatched.Add(fmt.Sprint("busy/", i))
		}
		if round >= 50 {
			r.unmatched.Add("new")
		}
	}
	assert.Equal(t, []topicCount{{"new", 150}, {"busy/299", 200}}, r.status().Unmatched[:2])
	page := r.open("")
	assert.Equal(t, "new", page.topics("#unmatched")[0])
	assert.Contains(t, page.first("#unmatched").text(), "the newest 100 of 301")
	assert.NotContains(t, page.first("#unmatched").text(), "full")
	assert.Equal(t, []string{"busy/0"}, r.open("?topic=busy/0").topics("#unmatched"))
}

func TestAFullListSaysSoAndKeepsItsBusyTopics(t *testing.T) {
	r := newRig(t, plugs)
	for i := range 2 * maxUnmatched {
		r.unmatched.Add("busy")
		r.unmatched.Add(fmt.Sprint("once/", i))
	}
	assert.Equal(t, []topicCount{{"busy", 2 * maxUnmatched}}, r.unmatched.list(newSearch("busy").fits).Newest)
	page := r.open("")
	assert.Equal(t, "once/19999", page.topics("#unmatched")[0])
	assert.Contains(t, page.first("#unmatched").text(), "the newest 100 of 10,000")
	assert.Contains(t, page.first("#unmatched").text(), "The list is full")
}

func TestOnlyAShortCopyOfATopicIsKept(t *testing.T) {
	s := NewUnmatched()
	packet := strings.Repeat("x", 60_000)
	memory := weak.Make(unsafe.StringData(packet))
	s.Add(packet[:10])
	s.Add(packet)
	s.Add(packet[1:])
	runtime.GC()
	assert.Nil(t, memory.Value())
	cut := strings.Repeat("x", safelog.TextLimit) + "…"
	assert.Equal(t, []topicCount{{cut, 1}, {cut, 1}, {"xxxxxxxxxx", 1}}, s.list(newSearch("").fits).Newest)
}

func BenchmarkUnmatched(b *testing.B) {
	for _, n := range []int{pageSize, 100_000} {
		b.Run(fmt.Sprint(n, " topics"), func(b *testing.B) {
			s := NewUnmatched()
			topics := make([]string, n)
			for i := range topics {
				topics[i] = fmt.Sprintf("tele/plug-%d/STATE", i)
			}
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				s.Add(topics[i%n])
			}
		})
	}
}

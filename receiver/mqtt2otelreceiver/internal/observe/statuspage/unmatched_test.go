package statuspage

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

func TestABusyTopicGetsIntoAFullSampleAndStays(t *testing.T) {
	s := NewSample()
	for i := range 100_000 {
		s.Add(fmt.Sprint("once/", i))
		if i > 1000 && i%10 == 0 {
			s.Add("busy")
		}
	}
	counts := s.counts()
	require.Len(t, counts, sampleSize)
	assert.Equal(t, "busy", counts[0].Topic)
	assert.InDelta(t, 9500, counts[0].Messages, 400)
}

func TestTheSampleKeepsOnlyAShortCopyOfATopic(t *testing.T) {
	s := NewSample()
	packet := strings.Repeat("x", 60_000)
	memory := weak.Make(unsafe.StringData(packet))
	s.Add(packet[:10])
	s.Add(packet)
	s.Add(packet[1:])
	runtime.GC()
	assert.Nil(t, memory.Value())
	cut := strings.Repeat("x", safelog.TextLimit) + "…"
	assert.Equal(t, []topicCount{{"xxxxxxxxxx", 1}, {cut, 1}, {cut, 1}}, s.counts())
}

func BenchmarkSample(b *testing.B) {
	for _, n := range []int{sampleSize, 100_000} {
		b.Run(fmt.Sprint(n, " topics"), func(b *testing.B) {
			s, topics := NewSample(), make([]string, n)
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

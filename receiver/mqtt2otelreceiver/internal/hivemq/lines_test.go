package hivemq

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLinesAreTheSameWithEveryLineEnd(t *testing.T) {
	drop := func(topic string) string { return strings.TrimSpace(dropLine("c", topic, "Internal error")) }
	cut := drop("t")[:70]
	want := []string{
		drop("t"), "", drop("carriage\r\rreturn"), cut, drop("t"),
		cut, "Client ID: c, IP: 10.0.0.1 was disconnected, reason: idle.", cut,
	}
	for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		log := strings.Join(want, end)
		assert.Equal(t, want, slices.Collect(Lines(log)), "%q", end)
		assert.Equal(t, want, slices.Collect(Lines(log+end)), "%q", end)
	}
}

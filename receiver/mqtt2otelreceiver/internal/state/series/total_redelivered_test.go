package series

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheNewestRedeliveryOpensATotal(t *testing.T) {
	for name, finish := range map[string]func(*harness, item){
		"after a pause":           func(h *harness, _ item) { h.Tick(at(h.now+time.Second), true) },
		"before the next reading": func(h *harness, meter item) { h.put(meter.of(102)) },
	} {
		h := start(t, Settings{})
		h.ExpectRedeliveries()
		meter := h.item(total, Options{})
		for _, number := range []float64{100, 101, 102} {
			arrival := h.arrival("a")
			arrival.Duplicate = true
			require.NoError(t, h.deliver(arrival, meter.of(number)))
		}
		assert.Empty(t, h.output(), name)
		finish(h, meter)
		exported := h.output()
		require.NotEmpty(t, exported, name)
		for _, line := range exported {
			assert.Contains(t, line, "102", name)
		}
	}
}

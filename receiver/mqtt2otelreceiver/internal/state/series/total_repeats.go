package series

import (
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// repeatWindow is for how many seconds an earlier reading of a total can come again as a repeat.
const repeatWindow = 60

// history holds the three readings of a total before the current one, the newest first.
type history [3]pastReading

type pastReading struct {
	fingerprint uint32
	// seen is in epoch seconds.
	seen uint32
}

// add notes the current reading, which was last seen at a time, if the next one differs.
func (h *history) add(seen instant, current, next telemetry.Number) {
	if current != next {
		*h = history{{current.Fingerprint(), seconds(seen)}, h[0], h[1]}
	}
}

func (h *history) has(number telemetry.Number, now instant) bool {
	return slices.ContainsFunc(h[:], func(past pastReading) bool {
		return past.fingerprint == number.Fingerprint() && seconds(now)-past.seen <= repeatWindow
	})
}

// isRepeat reports whether a reading is from a message that was published or delivered twice.
func (h *history) isRepeat(arrival *Arrival, number, current telemetry.Number) bool {
	if !number.Less(current) {
		// A repeat from before a reset or a wrap looks like a rise.
		return arrival.Duplicate && h.has(number, arrival.Time)
	}
	// A total that starts again passes through its earlier values too, but from far below.
	return arrival.Duplicate || number.Float() > current.Float()/2 && h.has(number, arrival.Time)
}

func seconds(t instant) uint32 { return uint32(t / instant(time.Second)) }

func (h *history) save(w *record.Writer) {
	for _, past := range h {
		w.Uint(uint64(past.fingerprint))
		w.Uint(uint64(past.seen))
	}
}

func readHistory(r *record.Reader) (h history) {
	for i := range h {
		h[i] = pastReading{fingerprint: uint32(r.Uint()), seen: uint32(r.Uint())}
	}
	return h
}

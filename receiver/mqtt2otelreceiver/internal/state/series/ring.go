package series

import "iter"

// ring names one of the circular lists that each hold is in. A list is known by its first hold, and is empty if that is nil.
// Holds come and go with each message, so both must be cheap and leave nothing behind.
type ring int

const (
	ofAll ring = iota
	ofSource
	ringCount
)

type links struct{ previous, next *hold }

// add puts h last, and returns the first.
func (r ring) add(first, h *hold) *hold {
	if first == nil {
		h.links[r] = links{h, h}
		return h
	}
	last := first.links[r].previous
	h.links[r] = links{last, first}
	last.links[r].next = h
	first.links[r].previous = h
	return first
}

// remove takes h out, and returns the first.
func (r ring) remove(first, h *hold) *hold {
	around := h.links[r]
	around.previous.links[r].next = around.next
	around.next.links[r].previous = around.previous
	h.links[r] = links{}
	switch {
	case around.next == h:
		return nil
	case first == h:
		return around.next
	}
	return first
}

// each yields the holds in order. The loop may remove the one at hand.
func (r ring) each(first *hold) iter.Seq[*hold] { return r.eachFrom(first, first) }

// eachFrom is each for the holds from start to the end of the list.
func (r ring) eachFrom(first, start *hold) iter.Seq[*hold] {
	return func(yield func(*hold) bool) {
		if first == nil {
			return
		}
		last := first.links[r].previous
		for h := start; ; {
			next := h.links[r].next
			if !yield(h) || h == last {
				return
			}
			h = next
		}
	}
}

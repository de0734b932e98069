package ruletest

import "slices"

const unpaired = -1

// matching pairs results with expected entries. An entry with few fields fits many results,
// so taking the first that fits could leave a stricter entry with none.
type matching struct {
	fits func(want, got int) bool
	// partner holds the result of each expected entry.
	partner []int
}

func newMatching(wants int, fits func(want, got int) bool) *matching {
	return &matching{fits: fits, partner: slices.Repeat([]int{unpaired}, wants)}
}

// add pairs a result if it can. Results that were added before may move to other entries, but stay paired.
func (m *matching) add(got int) bool {
	return m.place(got, map[int]bool{})
}

// place searches for an augmenting path. It visits each entry once, which bounds its depth.
func (m *matching) place(got int, visited map[int]bool) bool {
	for want, partner := range m.partner {
		if partner == unpaired && m.fits(want, got) {
			m.partner[want] = got
			return true
		}
	}
	for want, partner := range m.partner {
		if partner == unpaired || visited[want] || !m.fits(want, got) {
			continue
		}
		visited[want] = true
		if m.place(partner, visited) {
			m.partner[want] = got
			return true
		}
	}
	return false
}

package lexicon

import "slices"

var (
	running     = SetOf("running")
	tallies     = SetOf("tallies")
	events      = SetOf("events")
	flows       = SetOf("flows")
	instant     = SetOf("instant")
	bounded     = SetOf("bounded")
	present     = SetOf("present")
	meters      = SetOf("meters")
	energyUnits = SetOf("energy_units")
	volumeUnits = SetOf("volume_units")
	amountUnits = SetOf("amount_units")
)

// Range is what was seen of a reading's values.
type Range struct {
	Min, Max   float64
	Rose, Fell bool
}

func (r Range) isWithin(low, high float64) bool { return r.Min >= low && r.Max <= high }

// IsTotal reports whether a reading is a running total. Rising alone proves nothing: the name must say so.
func (w Words) IsTotal(unit string, seen Range) bool {
	switch {
	case seen.Fell || seen.Min < 0:
		return false
	case w.Last() == "used" && (energyUnits[unit] || volumeUnits[unit]) && !w[:len(w)-1].Has(bounded):
		// Water that is used is gone, unlike a disk's space.
		return seen.Rose
	case w.Has(bounded):
		return false
	case slices.Contains(w, "open"):
		// Few things are open at once, but a door opens many times.
		return tallies[w.Last()] && seen.Rose && seen.Min > 100
	case energyUnits[unit]:
		return !w.Has(batteries) || w.Has(flows) || slices.Contains(w, "total")
	case unit != "" && !amountUnits[unit]:
		return false
	case tallies[w.Last()]:
		return !w.Has(present)
	case w.Has(instant), unit == "" && seen.Max <= 1 && !seen.Rose:
		return false
	case w.Has(running), w.Has(tallies):
		return true
	}
	return seen.Rose && (w.Has(events) || w.Has(flows) && unit != "")
}

// IsMeterVolume reports whether a reading is the volume that has passed a meter. The place is the words of its topic.
func (w Words) IsMeterVolume(place Words, unit string, seen Range) bool {
	return place.Has(meters) && volumeUnits[unit] && seen.Rose && !seen.Fell && !w.Has(bounded) && !w.Has(instant)
}

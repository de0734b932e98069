package lexicon

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

var (
	heat         = SetOf("heat")
	electrical   = SetOf("electrical")
	leadingUnits = SetOf("leading_units")
	measures     = tableOf("measures")
	unitNames    = tableOf("unit_names")
	shortUnits   = readShortUnits()

	usualUnits = tableOf("usual_units")
	radio      = SetOf("radio")
	humidities = SetOf("humidities")
	absolute   = SetOf("absolute")
	atmosphere = SetOf("atmosphere")
	batteries  = SetOf("batteries")
	volts      = SetOf("volts")
	speeds     = SetOf("speeds")
)

// shortUnit is what a letter stands for beside one of the words of its company.
type shortUnit struct {
	code    string
	company Set
}

func readShortUnits() map[string]shortUnit {
	units := map[string]shortUnit{}
	for letter, entry := range tableOf("short_units") {
		code, company, _ := strings.Cut(entry, "=")
		units[letter] = shortUnit{code: code, company: SetOf(company)}
	}
	return units
}

// CutUnit takes the unit off the end of a name, as in temp_c. The context is the words of the levels and keys above.
func (w Words) CutUnit(context Words) (rest Words, code string) {
	if len(w) == 0 {
		return w, ""
	}
	joined := slices.DeleteFunc(slices.Clone(w), func(word string) bool { return word == "per" })
	if n := len(joined) - 2; n >= 0 && unit.OfWord(joined[n:].String()) != "" {
		return joined[:n], unit.OfWord(joined[n:].String())
	}
	if len(joined) < len(w) {
		// One half of an unknown rate is not its unit.
		return w, ""
	}
	rest = slices.Clone(w[:len(w)-1])
	short := shortUnits[w.Last()]
	if rest.Has(short.company) || len(rest) == 0 && context.Has(short.company) {
		return rest, short.code
	}
	// A lone letter, such as v for "value", is a unit only below the name of a quantity.
	code = unit.OfWord(w.Last())
	if code != "" && (len(rest) > 0 || len(w.Last()) > 1 || context.Has(electrical)) {
		return rest, code
	}
	return w.cutInnerUnit(context)
}

// cutInnerUnit finds the unit of names such as energy_kwh_total, litres_pumped and TempC_SHT.
func (w Words) cutInnerUnit(context Words) (rest Words, code string) {
	front := w[:len(w)-1]
	if qualifiers[w.Last()] && len(front.Last()) > 1 {
		rest, code = front.CutUnit(context)
	}
	switch {
	case code != "" && len(rest) > 0:
		return append(rest, w.Last()), code
	case code != "":
		return w, code
	case leadingUnits[w[0]]:
		return w, unit.OfWord(w[0])
	case len(w) > 2 && heat[w[0]] && (w[1] == "c" || w[1] == "f"):
		return slices.Concat(w[:1], w[2:]), shortUnits[w[1]].code
	}
	return w, ""
}

// Measure returns the quantity that a unit measures, or nothing if that is not plain.
func Measure(code string) string { return measures[code] }

// UnitName returns a unit as words for a metric's name.
func UnitName(code string) Words {
	if name := unitNames[code]; name != "" {
		return Words{name}
	}
	return cut(strings.ToLower(code))
}

// UsualUnit returns the unit that a quantity with such values has on nearly every device, or nothing.
func (w Words) UsualUnit(seen Range) string {
	isShare := seen.isWithin(0, 100) && seen.Max > 1
	last := w.Last()
	quantity := w.Quantities().Last()
	isCharge := batteries[last] || last == "level" && w.Has(batteries)
	isAirPressure := quantity == "baro" || quantity == "pressure" && (len(w) == 1 || w.Has(atmosphere))
	switch {
	case w.Has(alerts):
		// The number of an alarm is its state, whatever it watches.
		return ""
	case w.Has(radio) && seen.Max < 0:
		return "dBm"
	case isShare && (w.Has(humidities) && !w.Has(absolute) || last == "soc" || last == "soh"):
		return "%"
	case isShare && isCharge && seen.Min >= 15 && !w.Has(volts):
		return "%"
	case volts[quantity] && seen.isWithin(1, 480):
		return "V"
	case volts[quantity] && seen.isWithin(2000, 4500) && (w.Has(batteries) || quantity == "vbat" || quantity == "vcc"):
		return "mV"
	case (quantity == "frequency" || quantity == "freq") && seen.isWithin(45, 65):
		return "Hz"
	case isAirPressure && seen.isWithin(870, 1085):
		return "hPa"
	case (last == "dir" || last == "direction") && w.Has(speeds) && seen.isWithin(0, 360) && seen.Max > 16:
		return "deg"
	}
	return usualUnits[quantity]
}

package lexicon

import (
	"math"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

// table reads pairs written as key=value.
func table(pairs string) map[string]string {
	entries := map[string]string{}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		entries[key] = value
	}
	return entries
}

var (
	heat = NewSet("temperature temp tmp t dewpoint dew heat chill feels ambient")
	// warm things are those whose temperature goes by their name alone, as in coolant_f.
	warm = NewSet(`temperature temp tmp t dewpoint dew heat chill feels ambient air water oil coolant soil inside outside indoor outdoor
		supply return flow inlet outlet intake exhaust flue cpu gpu core board case heatsink internal external surface bearing
		winding motor engine battery boiler oven fridge freezer nozzle bed chamber evaporator condenser point setpoint target`)
	speeds = NewSet("wind speed gust velocity")
	spans  = NewSet("time uptime runtime duration latency age elapsed remaining cycle run downtime delay operating")
	sizes  = NewSet("level depth height distance altitude alt length width elevation range position head accuracy visibility")
)

// shortUnits are the letters that are a unit only in the right company.
var shortUnits = []struct {
	word, unit string
	company    Set
}{
	{"c", "Cel", warm},
	{"f", "[degF]", warm},
	{"k", "K", heat},
	{"a", "A", NewSet("current curr cur i amps load motor draw rms l1 l2 l3 battery charge")},
	{"ms", "m/s", speeds},
	{"kn", "[kn_i]", speeds},
	{"s", "s", spans},
	{"min", "min", spans},
	{"h", "h", spans},
	{"us", "us", spans},
	{"m", "m", sizes},
	{"in", "[in_i]", NewSet("rain rainfall precip precipitation snow depth")},
	{"g", "g", NewSet("weight mass")},
	{"t", "t", NewSet("weight mass")},
	{"n", "N", NewSet("force tension thrust")},
	{"var", "var", NewSet("reactive power")},
}

// CutUnit takes the unit off the end of a name, as in temp_c. The context is the words of the levels and keys above.
func (w Words) CutUnit(context Words) (rest Words, code string) {
	isRate := slices.Contains(w, "per")
	w = slices.DeleteFunc(slices.Clone(w), func(word string) bool { return word == "per" })
	if len(w) == 0 {
		return w, ""
	}
	if n := len(w) - 2; n >= 0 && unit.OfWord(w[n:].String()) != "" {
		return w[:n], unit.OfWord(w[n:].String())
	}
	rest = w[:len(w)-1]
	for _, short := range shortUnits {
		if w.Last() == short.word && (rest.Has(short.company) || len(rest) == 0 && context.Has(short.company)) {
			return rest, short.unit
		}
	}
	// A lone letter, such as v for "value", is a unit only below the name of a quantity.
	code = unit.OfWord(w.Last())
	if code != "" && (len(rest) > 0 || len(w.Last()) > 1 || context.Has(electrical)) {
		return rest, code
	}
	// Words such as "total" may follow the unit, as in energy_kwh_total and bytes_sent.
	if len(rest) > 0 && qualifiers[w.Last()] && len(rest.Last()) > 1 {
		if before, code := rest.CutUnit(context); code != "" && len(before) > 0 {
			return append(before, w.Last()), code
		} else if code != "" {
			return w, code
		}
	}
	if leadingUnits[w[0]] && !isRate {
		return w, unit.OfWord(w[0])
	}
	// A probe's name may follow the unit, as in TempC_SHT.
	if len(w) > 2 && (w[1] == "c" || w[1] == "f") && heat[w[0]] {
		_, code = w[:2].CutUnit(nil)
		return slices.Concat(w[:1], w[2:]), code
	}
	return w, ""
}

var (
	electrical = NewSet("battery batt bat voltage power")
	// leadingUnits may also start a name, as in litres_pumped.
	leadingUnits = NewSet("kwh wh watts liters litres gallons bytes percent pct")
)

var measures = table(`W=power kW=power Wh=energy kWh=energy V=voltage mV=voltage A=current mA=current Hz=frequency VA=apparent_power
	Cel=temperature [degF]=temperature hPa=pressure lx=illuminance`)

// Measure returns the quantity that a unit measures, or nothing if that is not plain.
func Measure(unit string) string { return measures[unit] }

// UnitWord returns a unit as a word for a metric's name.
func UnitWord(unit string) string {
	if word := table("Cel=celsius [degF]=fahrenheit %=percent By=bytes")[unit]; word != "" {
		return word
	}
	return strings.Join(cut(strings.ToLower(unit)), "_")
}

// Range is what was seen of a reading's values.
type Range struct {
	Min, Max   float64
	Rose, Fell bool
	// Leapt says that a value was not one more than the one before it.
	Leapt bool
}

func (r Range) isWhole() bool { return r.Min == math.Trunc(r.Min) && r.Max == math.Trunc(r.Max) }

func (r Range) isWithin(low, high float64) bool { return r.Min >= low && r.Max <= high }

// UsualUnit returns the unit that a quantity has on nearly every device, or nothing.
func (w Words) UsualUnit(seen Range) string {
	isShare := seen.Min >= 0 && seen.Max <= 100 && seen.Max > 1
	switch last, quantity := w.Last(), w.Quantities().Last(); {
	case w.Has(radio) && seen.Max < 0:
		return "dBm"
	case w.Has(humidity) && isShare && !w.Has(absolute), (last == "soc" || last == "soh") && isShare:
		return "%"
	case (batteries[last] || last == "level" && w.Has(batteries)) && isShare && seen.Min >= 15 && !w.Has(volts):
		return "%"
	case volts[quantity] && seen.isWithin(1, 480):
		return "V"
	case volts[quantity] && seen.isWithin(2000, 4500) && (w.Has(batteries) || quantity == "vbat" || quantity == "vcc"):
		return "mV"
	case (quantity == "frequency" || quantity == "freq") && seen.isWithin(45, 65):
		return "Hz"
	case (quantity == "baro" || quantity == "pressure" && (len(w) == 1 || w.Has(atmosphere))) && seen.isWithin(870, 1085):
		return "hPa"
	case (last == "dir" || last == "direction") && w.Has(speeds) && seen.isWithin(0, 360) && seen.Max > 16:
		return "deg"
	default:
		return usualUnits[quantity]
	}
}

var (
	radio      = NewSet("rssi signal wifi rsrp")
	humidity   = NewSet("humidity humid hum rh moisture")
	atmosphere = NewSet("air baro barometric atmospheric sea ambient weather outdoor")
	absolute   = NewSet("absolute abs")
	batteries  = NewSet("battery batt bat")
	volts      = NewSet("voltage volt vbat vbatt vcc vrms")
	usualUnits = table("co2=ppm eco2=ppm pm1=ug/m3 pm25=ug/m3 pm10=ug/m3 snr=dB illuminance=lx")
)

var (
	// running words say that a number only grows, and tallies are the ones among them that count events or time.
	running = NewSet(`total totals energy aenergy odometer mileage lifetime cumulative accumulated totalizer totaliser rain rainfall
		precipitation`)
	tallies = NewSet("count counts counter counters cnt cycles pulse pulses impulses starts strokes hours runtime")
	// growing words are as often those of a gauge, so the number must be seen to rise.
	growing = NewSet(`errors faults packets meter consumption consumed produced production delivered imported exported yield rx tx
		sent received returned parts pieces rejects scrap operating run steps dispensed pumped generated harvested reboots
		restarts resets reconnects failures`)
	// instant words name a quantity of the moment, as in total_power, unless a tally follows, as in power_cycles.
	instant = NewSet("power apower current voltage temperature temp humidity pressure frequency factor speed level load")
	// bounded words name a period, or things that come and go.
	bounded = NewSet(`rate today day daily yesterday week weekly month monthly year yearly hour hourly 1h 24h last period session min max
		avg average mean free used remaining left available capacity size memory mem ram heap disk fs storage space swap people
		person persons occupancy occupants client clients connection connections satellite satellites sat sats queue online
		pending cell cells particle particles device devices thread threads process processes price stored dissolved solids forecast
		probability chance`)
	// present words make a tally one of things present, as in active_alarm_count.
	present     = NewSet("active current")
	directions  = NewSet("in out")
	energyUnits = NewSet("Wh kWh MWh mWh kvarh varh kVAh W.min MJ GJ")
	volumeUnits = NewSet("L mL m3 [gal_us] [cft_i]")
	amountUnits = NewSet("L mL m3 [gal_us] [cft_i] mm [in_i] km [mi_i] m kg g t [lb_av] h min s By kBy MBy GBy A.h")
)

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
		return !w.Has(batteries) || w.Has(growing) || slices.Contains(w, "total")
	case unit != "" && !amountUnits[unit]:
		return false
	case unit == "By" && w.Has(directions):
		return seen.Rose
	case tallies[w.Last()]:
		return !w.Has(present)
	case w.Has(instant), unit == "" && seen.Max <= 1 && !seen.Rose:
		return false
	}
	return w.Has(running) || w.Has(tallies) || w.Has(growing) && seen.Rose
}

var meters = NewSet("meter meters watermeter gasmeter")

// NamesMeter reports whether the words name a meter, on which a volume is what has passed it.
func (w Words) NamesMeter() bool { return w.Has(meters) }

// IsRisingVolume reports whether a reading is a volume that only rose, as on a meter or in a tank that is being filled.
func (w Words) IsRisingVolume(unit string, seen Range) bool {
	return volumeUnits[unit] && seen.Rose && !seen.Fell && !w.Has(bounded) && !w.Has(instant)
}

package lexicon

import (
	"math"
	"slices"
	"strings"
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

// unitWords gives the UCUM unit for the words that end a name and can mean nothing else.
var unitWords = table(`celsius=Cel degc=Cel deg_c=Cel fahrenheit=[degF] degf=[degF] deg_f=[degF] kelvin=K
	pct=% percent=% percentage=% perc=% ppm=ppm ppb=ppb ugm3=ug/m3 ug_m3=ug/m3 mgm3=mg/m3 mg_m3=mg/m3 mg_l=mg/L mgl=mg/L g_m3=g/m3
	pa=Pa hpa=hPa kpa=kPa mpa=MPa bar=bar mbar=mbar psi=[psi] mmhg=mm[Hg] inhg=[in_i'Hg]
	v=V volts=V mv=mV millivolts=mV kv=kV ma=mA amps=A amp=A ah=A.h mah=mA.h ohm=Ohm ohms=Ohm kohm=kOhm
	w=W watt=W watts=W kw=kW wh=Wh kwh=kWh mwh=MWh va=VA kva=kVA kvar=kvar kvarh=kvarh hz=Hz khz=kHz mhz=MHz
	w_m2=W/m2 wm2=W/m2 lux=lx lx=lx dbm=dBm db=dB dba=dB us_cm=uS/cm uscm=uS/cm ms_cm=mS/cm ntu={NTU}
	mm=mm cm=cm km=km ft=[ft_i] meters=m metres=m miles=[mi_i] inches=[in_i] deg=deg degrees=deg
	m_s=m/s mps=m/s km_h=km/h kmh=km/h kph=km/h kmph=km/h mph=[mi_i]/h mi_h=[mi_i]/h knots=[kn_i] mm_s=mm/s mms=mm/s mm_h=mm/h
	mmh=mm/h in_h=[in_i]/h m_min=m/min m_s2=m/s2 rpm={rev}/min
	l=L liters=L litres=L liter=L litre=L ml=mL m3=m3 gal=[gal_us] gallons=[gal_us] lpm=L/min l_min=L/min lmin=L/min l_h=L/h
	lph=L/h l_s=L/s lps=L/s m3h=m3/h m3_h=m3/h m3_s=m3/s gpm=[gal_us]/min
	kg=kg grams=g kg_h=kg/h lb=[lb_av] lbs=[lb_av] tonnes=t nm=N.m kn=kN
	bytes=By kb=kBy mb=MBy gb=GBy kib=KiBy mib=MiBy gib=GiBy bps=bit/s kbps=kbit/s mbps=Mbit/s
	ms=ms millis=ms msec=ms usec=us sec=s secs=s seconds=s minutes=min mins=min hours=h hrs=h days=d
	milliwatts=mW milliwatthours=mWh megawatts=MW kilowatts=kW kvah=kVAh varh=varh kj=kJ mj=MJ gj=GJ ghz=GHz amperes=A milliamps=mA
	ua=uA pascal=Pa pascals=Pa cbar=cbar wpm2=W/m2 lumens=lm bq_m3=Bq/m3 bqm3=Bq/m3 usv_h=uSv/h gm3=g/m3 ppt=[ppth] bpm=/min
	kts=[kn_i] inch=[in_i] feet=[ft_i] mm_hr=mm/h in_hr=[in_i]/h l_hr=L/h ml_min=mL/min m3_hr=m3/h ft3=[cft_i] cfm=[cft_i]/min
	gph=[gal_us]/h kgs=kg mg=mg oz=[oz_av] octets=By tb=TBy bytes_s=By/s`)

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
func (w Words) CutUnit(context Words) (rest Words, unit string) {
	isRate := slices.Contains(w, "per")
	w = slices.DeleteFunc(slices.Clone(w), func(word string) bool { return word == "per" })
	if len(w) == 0 {
		return w, ""
	}
	if n := len(w) - 2; n >= 0 && unitWords[w[n:].String()] != "" {
		return w[:n], unitWords[w[n:].String()]
	}
	rest = w[:len(w)-1]
	for _, short := range shortUnits {
		if w.Last() == short.word && (rest.Has(short.company) || len(rest) == 0 && context.Has(short.company)) {
			return rest, short.unit
		}
	}
	// A lone letter, such as v for "value", is a unit only below the name of a quantity.
	if unit = unitWords[w.Last()]; unit != "" && (len(rest) > 0 || len(w.Last()) > 1 || context.Has(electrical)) {
		return rest, unit
	}
	// Words such as "total" may follow the unit, as in energy_kwh_total and bytes_sent.
	if len(rest) > 0 && qualifiers[w.Last()] && len(rest.Last()) > 1 {
		if before, unit := rest.CutUnit(context); unit != "" && len(before) > 0 {
			return append(before, w.Last()), unit
		} else if unit != "" {
			return w, unit
		}
	}
	if leadingUnits[w[0]] && !isRate {
		return w, unitWords[w[0]]
	}
	// A probe's name may follow the unit, as in TempC_SHT.
	if len(w) > 2 && (w[1] == "c" || w[1] == "f") && heat[w[0]] {
		_, unit = w[:2].CutUnit(nil)
		return slices.Concat(w[:1], w[2:]), unit
	}
	return w, ""
}

var (
	electrical = NewSet("battery batt bat voltage power")
	// leadingUnits may also start a name, as in litres_pumped.
	leadingUnits = NewSet("kwh wh watts liters litres gallons bytes percent pct")
)

// displayUnits gives the UCUM unit for one that is written for people, where letter case matters or unitWords has no entry.
var displayUnits = table(`°C=Cel ℃=Cel ºC=Cel C=Cel Cel=Cel °F=[degF] ℉=[degF] ºF=[degF] F=[degF] [degF]=[degF] K=K °=deg %=% %RH=% %rH=%
	A=A mW=mW MW=MW mWh=mWh MJ=MJ GJ=GJ kJ=kJ J=J var=var VAr=var VAR=var varh=varh Ω=Ohm kΩ=kOhm GHz=GHz Wmin=W.min
	m=m in=[in_i] mi=[mi_i] kn=[kn_i] kN=kN nm=nm um=um m2=m2 ft3=[cft_i] g=g mg=mg t=t N=N s=s us=us min=min h=h d=d
	B=By bit/s=bit/s kbit/s=kbit/s Mbit/s=Mbit/s B/s=By/s kB/s=kBy/s MB/s=MBy/s TB=TBy gal/min=[gal_us]/min lm=lm Bq/m3=Bq/m3
	1/min=/min U/min={rev}/min cbar=cbar`)

var plainSigns = strings.NewReplacer("µ", "u", "μ", "u", "³", "3", "²", "2", " ", "")

// Unit returns the UCUM form of a unit as devices write it, or nothing if it is not known.
func Unit(display string) string {
	display = plainSigns.Replace(display)
	if unit := displayUnits[display]; unit != "" {
		return unit
	}
	return unitWords[strings.ReplaceAll(strings.ToLower(display), "/", "_")]
}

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

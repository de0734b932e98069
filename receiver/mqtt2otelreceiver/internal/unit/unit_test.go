package unit

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRespell(t *testing.T) {
	for written, want := range map[string]string{
		"\u00b5A": "uA", "\u03bcA": "uA", "µg/m³": "ug/m3", "μS/cm": "uS/cm", "m³/h": "m3/h", "Nm³/h": "Nm3/h", "㎾": "kW",
		"°C": "Cel", "℃": "Cel", "ºC": "Cel", "° C": "Cel", "\u00a0°C ": "Cel", "deg C": "Cel", "°C/min": "Cel/min", "℉": "[degF]",
		"°":      "deg",
		"\u2126": "Ohm", "MΩ": "MOhm", "mΩ": "mOhm", "inH₂O": "inH2O", "BTU/(h⋅ft²)": "BTU/(h.ft2)", "m·s⁻¹": "m.s-1", "‰": "[ppth]",
		"#/cm³": "#/cm3", "€/kWh": "EUR/kWh", "кВт·ч": "kWh", "МПа": "MPa", "мПа": "mPa", "м³/ч": "m3/h",
		"Hours": "h", "Hr": "h", "sec": "s", "minutes": "min", "min.": "min", "VAR": "var", "VAr": "var", "kVArh": "kvarh",
		"Lx": "lx", "volt": "V", "w": "W", "KWH": "kWh",
		"件/h": "{件/h}", "{件}": "{件}",
	} {
		assert.Equal(t, want, Respell(written), written)
		assert.Equal(t, want, Respell(want), "respelling %s twice", written)
	}
}

func TestUsualAndUnknownSpellingsStay(t *testing.T) {
	for _, written := range []string{
		"", "kWh", "rpm", "RPM", "l", "%RH", "psi", "fl. oz.", "lqi", "*", "VOC Index points", "{packets}", "1",
		"mPa", "MPa", "mpa", "mW", "MW", "mV", "MV", "mS", "ms", "S", "H", "T", "Nm", "nm", "kN", "kn", "pA", "Mvar", "C", "F",
	} {
		assert.Equal(t, written, Respell(written))
	}
}

func TestUCUM(t *testing.T) {
	for written, want := range map[string]string{
		"°C": "Cel", "C": "Cel", "rpm": "{rev}/min", "l": "L", "%RH": "%", "ft³": "[cft_i]", "fl. oz.": "[foz_us]", "Hours": "h",
		"mPa": "mPa", "MPa": "MPa", "mHz": "mHz", "MHz": "MHz", "mS": "", "lqi": "", "": "", "件": "",
	} {
		assert.Equal(t, want, UCUM(written), written)
	}
	assert.Equal(t, "km/h", OfWord("kmh"))
	assert.Empty(t, OfWord("day"), "energy_day is not a number of days")
}

// The units are those of Home Assistant's sensor classes.
func TestHomeAssistantsUnitsAreKnownAndDistinct(t *testing.T) {
	seen := map[string]string{}
	for written := range strings.FieldsSeq(`°C °F K % mW W kW MW GW TW mVA VA kVA mvar var kvar mWh Wh kWh MWh GWh TWh J kJ MJ GJ
		cal kcal Mcal Gcal varh kvarh µV mV V kV MV mA A mHz Hz kHz MHz GHz Pa hPa kPa mbar cbar bar mmHg inHg psi mPa inH₂O
		mL L m³ ft³ gal fl.oz. CCF MCF m³/h m³/min m³/s ft³/min L/h L/min L/s mL/s gal/d gal/h gal/min ppm ppb µg/m³ mg/m³ g/m³
		dB dBm lx W/m² BTU/(h⋅ft²) m/s km/h mph kn ft/s mm/s in/s mm/h mm/d in/h in/d ° mm cm m km in ft yd mi nmi
		mm² cm² m² km² in² ft² yd² mi² ac ha µs ms s min h d µg mg g kg oz lb st bit kbit Mbit Gbit B kB MB GB KiB MiB GiB
		bit/s kbit/s Mbit/s Gbit/s B/s kB/s MB/s GB/s KiB/s MiB/s GiB/s S/cm mS/cm µS/cm mg/dL mmol/L kWh/100km Wh/km mi/kWh km/kWh`) {
		code := UCUM(written)
		require.NotEmpty(t, code, written)
		assert.True(t, isASCII(Respell(written)), written)
		assert.Empty(t, seen[code], "%s has the code of another unit", written)
		seen[code] = written
	}
}

func TestNoSpellingIsOnTwoLines(t *testing.T) {
	seen := map[[2]string]string{}
	for _, row := range rows(unitsFile) {
		require.Len(t, row, 4, row[0])
		assert.True(t, isASCII(row[0]+strings.Fields(row[1])[0]), row[0])
		assert.Equal(t, strings.ToLower(row[2]+row[3]), row[2]+row[3], "these columns are looked up in lower case")
		for column, spellings := range map[string]string{"usual": row[1], "misspelt": row[2], "words": row[3]} {
			for spelling := range strings.FieldsSeq(spellings) {
				key := [2]string{column, normalize(spelling)}
				assert.Empty(t, seen[key], "%s is also on the line of %s", spelling, row[0])
				seen[key] = row[0]
			}
		}
	}
}

func TestCache(t *testing.T) {
	var c Cache
	for i := range 3 * maxCached {
		assert.Equal(t, "u"+strconv.Itoa(i), c.Respell("µ"+strconv.Itoa(i)))
	}
	assert.LessOrEqual(t, len(c.respelled), maxCached)
	assert.Zero(t, testing.AllocsPerRun(10, func() { c.Respell("µg/m³") }))
}

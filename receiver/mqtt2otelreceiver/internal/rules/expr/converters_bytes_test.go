package expr_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUnpack(t *testing.T) {
	for _, c := range []struct{ hex, kind, want string }{
		{"f9", "int8", "-7"},
		{"f9", "uint8", "249"},
		{"1efb", "int16le", "-1250"},
		{"1efb", "uint16be", "7931"},
		{"fffffe", "int24be", "-2"},
		{"010080", "uint24le", "8388609"},
		{"86a00001", "uint32be_swapped", "100000"},
		{"0100a086", "uint32le_swapped", "100000"},
		{"0004000300020001", "uint64be_swapped", "281483566841860"},
		{"7fffffffffffffff", "int64be", "9223372036854775807"},
		{"ffffffffffffffff", "uint64le", "18446744073709551615"},
		{"3e00", "float16be", "1.5"},
		{"41aa6666", "float32be", "21.3"},
		{"000000000000f83f", "float64le", "1.5"},
		{"7fc00000", "float32be", "null"},
	} {
		assert.Equal(t, c.want, outcome(t, fmt.Sprintf(`Unpack(Bytes("00%s", "hex"), 1, %q)`, c.hex, c.kind), "{}"), c.kind)
	}
}

func TestBytesQuantitiesAndLists(t *testing.T) {
	const payload = `{"frame":"/wCA","digits":1234,"at":1,"none":null,"one":{"v":1},"list":[{"v":1},{"v":2}]}`
	for source, want := range map[string]string{
		`Unpack(Bytes(data["frame"], "base64"), data["at"], "uint16be") / 256`:  `^0.5$`,
		`Unpack(payload_bytes, 0, "uint8")`:                                     `^123$`,
		`Hex(Coalesce([data["none"], Try(Bytes(data["frame"], "base64"), 0)]))`: `^ff0080$`,
		`Hex(If(true, AsList(Bytes("_wCAAQ", "base64"))[0], 0))`:                `^ff008001$`,
		`Hex(Bytes("0xFF 00:80", "hex"))`:                                       `^ff0080$`,
		`Hex(Bytes(data["digits"], "hex"))`:                                     `^1234$`,
		`Unpack(Bytes("", "hex"), 0, "int8")`:                                   `^null$`,
		`Unpack(Bytes("AQhm", "base64"), 1, "int16be") / 100`:                   `^21.5$`,
		`Bytes("abc", "hex")`:                                                   `failed: Bytes: "abc" is not hex`,
		`Bytes("a", "base32")`:                                                  `refused: .*not one of`,
		`Unpack(payload_bytes, 0, "int16")`:                                     `refused: .*not a type`,
		`Unpack(payload, 0, "int8")`:                                            `failed: .*use payload_bytes`,
		`Unpack(payload_bytes, -1, "int8")`:                                     `failed: .*whole number from 0`,
		`Unpack(Bytes("0102", "hex"), 1, "int16be")`:                            `failed: .*past the end of 2 bytes`,

		`Quantity(" 21.5 °C")`:        `^{"value":21.5,"unit":"°C"}$`,
		`Quantity("-61dBm")`:          `^{"value":-61,"unit":"dBm"}$`,
		`Quantity("1e3eV")["unit"]`:   `^eV$`,
		`Quantity("900 1/min")`:       `^{"value":900,"unit":"1/min"}$`,
		`Quantity("5 l/100 km")`:      `"unit":"l/100 km"`,
		`Quantity("5 m3")["value"]/2`: `^2.5$`,
		`Quantity(data["at"])`:        `^{"value":1,"unit":""}$`,
		`Quantity("NaN °C")`:          `^null$`,
		`Quantity("1,5 kW")`:          `failed: .*decimal_separator`,
		`Quantity("1 500 kW")`:        `failed: .*group_separator`,
		`Quantity("1h 30m")`:          `failed: .*not one number`,
		`Quantity("12:30")`:           `failed: .*not one number`,
		`Quantity("warm")`:            `failed: .*not one number`,

		`JSONPathAll("$.one.v")`:     `^\[1]$`,
		`JSONPathAll("$.list[*].v")`: `^\[1,2]$`,
		`JSONPathAll("$.gone")`:      `^\[]$`,
		`AsList(data["one"])`:        `^\[{"v":1}]$`,
		`Len(AsList(data["list"]))`:  `^2$`,
		`AsList(data["none"])`:       `^null$`,
	} {
		assert.Regexp(t, want, outcome(t, source, payload), source)
	}
}

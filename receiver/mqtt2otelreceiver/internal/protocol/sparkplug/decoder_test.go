package sparkplug

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var dataSet = spb.Nested(17, spb.Varint(1, 2), spb.Nested(2, "batch"), spb.Nested(2, "delta"), spb.Varint(3, 12), spb.Varint(3, 2),
	spb.Nested(4, spb.Nested(1, spb.Nested(6, "A7")), spb.Nested(1, spb.Varint(1, 65449))),
	spb.Nested(4, spb.Nested(1, spb.Nested(6, "A8"))))

// datatypeCases has the type, value, text and list that each metric reads as.
var datatypeCases = []struct {
	datatype    spb.Datatype
	field, want string
}{
	{spb.Int8, spb.IntValue(233), `"Int8" -23 null null`},
	{spb.Int16, spb.IntValue(65449), `"Int16" -87 null null`},
	{spb.Int16, spb.IntValue(4294967209), `"Int16" -87 null null`},
	{spb.Int32, spb.LongValue(math.MaxUint64), `"Int32" -1 null null`},
	{spb.Int64, spb.LongValue(1<<64 - 9007199254740993), `"Int64" -9007199254740993 null null`},
	{spb.UInt8, spb.IntValue(255), `"UInt8" 255 null null`},
	{spb.UInt16, spb.IntValue(65535), `"UInt16" 65535 null null`},
	{spb.UInt32, spb.IntValue(4e9), `"UInt32" 4000000000 null null`},
	{spb.UInt32, spb.LongValue(4e9), `"UInt32" 4000000000 null null`},
	{spb.UInt64, spb.LongValue(math.MaxUint64), `"UInt64" 1.8446744073709552e+19 null null`},
	{spb.Float, spb.FloatValue(24.1), `"Float" 24.1 null null`},
	{spb.Float, spb.FloatValue(float32(math.Inf(-1))), `"Float" null null null`},
	{spb.Double, spb.DoubleValue(math.NaN()), `"Double" null null null`},
	{spb.Double, spb.FloatValue(0.5), `"Double" 0.5 null null`},
	{spb.Double, spb.StringValue("1"), `"Double" null null null`},
	{spb.Double, spb.DoubleValue(1) + spb.Null(), `"Double" null null null`},
	{spb.Double, "", `"Double" null null null`},
	{spb.Boolean, spb.BooleanValue(true), `"Boolean" true null null`},
	{spb.DateTime, spb.LongValue(1773480400000), `"DateTime" 1773480400000 null null`},
	{spb.String, spb.StringValue(""), `"String" null "" null`},
	{spb.Text, spb.StringValue("\xffQQ=="), `"Text" null "�QQ==" null`},
	{spb.UUID, spb.StringValue("f81d"), `"UUID" null "f81d" null`},
	{spb.File, spb.BytesValue("ab"), `"File" null null null`},
	{1<<8 + spb.Int32, spb.IntValue(1), `null null null null`},
	{spb.ArrayOf(spb.Int8), spb.BytesValue("\xe9\x7b"), `"Int8Array" null null [-23,123]`},
	{spb.ArrayOf(spb.UInt16), spb.BytesValue("\x1e\x00\x00\xff"), `"UInt16Array" null null [30,65280]`},
	{spb.ArrayOf(spb.Int32), spb.BytesValue(""), `"Int32Array" null null []`},
	{spb.ArrayOf(spb.Float), spb.BytesValue("\x00\x40\x66\x43\x00\x00\xc0\x7f"), `"FloatArray" null null [230.25,null]`},
	{spb.ArrayOf(spb.Double), spb.BytesValue("\x00\x00\x00\x00\x00\x00\xf8\x3f"), `"DoubleArray" null null [1.5]`},
	{
		spb.ArrayOf(spb.Boolean), spb.BytesValue("\x09\x00\x00\x00\x20\x80"),
		`"BooleanArray" null null [false,false,true,false,false,false,false,false,true]`,
	},
	{spb.ArrayOf(spb.String), spb.BytesValue("ABC\x00\x00x\x00"), `"StringArray" null null ["ABC","","x"]`},
	{spb.ArrayOf(spb.DateTime), spb.BytesValue("\xe8\x03\x00\x00\x00\x00\x00\x00"), `"DateTimeArray" null null [1000]`},
	{spb.DataSet, dataSet, `"DataSet" null null [{"batch":"A7","delta":-87},{"batch":"A8","delta":null}]`},
	{
		spb.DataSet, spb.Nested(17, spb.Nested(2, "on"), spb.Nested(3, "\x0b"), spb.Nested(4, spb.Nested(1, spb.Varint(5, 1)))),
		`"DataSet" null null [{"on":true}]`,
	},
}

func TestDatatypes(t *testing.T) {
	for _, c := range datatypeCases {
		p := newPlant(t)
		p.send("g/NBIRTH/n", spb.Metric(spb.Name("m"), spb.Alias(0), spb.Type(c.datatype), c.field))
		assert.Equal(t, []string{c.want}, p.read("type", "value", "text", "list"))
		p.send("g/NDATA/n", spb.Metric(spb.Alias(0), c.field))
		assert.Equal(t, []string{c.want}, p.read("type", "value", "text", "list"), "data takes the type from the birth")
	}
}

func TestAListThatIsCutShortFailsOnlyItsReader(t *testing.T) {
	for datatype, field := range map[spb.Datatype]string{
		spb.ArrayOf(spb.Int16):   spb.BytesValue("abc"),
		spb.ArrayOf(spb.Boolean): spb.BytesValue("\xff\xff\xff\xff\x00"),
		spb.ArrayOf(spb.String):  spb.BytesValue("a\x00b"),
		spb.DataSet:              spb.Nested(17, spb.Nested(2, "no type")),
	} {
		p := newPlant(t)
		p.send("g/NBIRTH/n", spb.Metric(spb.Name("list"), spb.Type(datatype), field)+declare("level", 1))
		assert.Equal(t, []string{"null", "0"}, p.read("value"))
		elements, _ := p.Elements()
		_, err := elements[0].Get("list", value.NewBudget(0))
		assert.ErrorIs(t, err, errMalformed)
	}
}

func TestDocument(t *testing.T) {
	p := newPlant(t)
	p.send("g/DBIRTH/n/vat 2", spb.Payload(1000, 1, declare("Milk/\"T\"", 7, spb.Properties(spb.Unit("°C")))))
	p.send("g/DDATA/n/vat 2", spb.Payload(2000, 2, report(7, 4, spb.Historical(), spb.Timestamp(1500))))
	document, err := p.Document(value.NewBudget(0))
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"DDATA","group":"g","node":"n","device":"vat 2","seq":2,"timestamp":2000,"metrics":[
		{"name":"Milk/\"T\"","value":4,"text":null,"list":null,"type":"Int32","unit":"°C","timestamp":1500,
		 "quality":192,"historical":true,"transient":false,"properties":{"engUnit":"°C"}}]}`, document.String())

	p.send("g/NDEATH/n", spb.BdSeq(0))
	document, err = p.Document(value.NewBudget(0))
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"NDEATH","group":"g","node":"n","device":null,"seq":null,"timestamp":null,"metrics":[]}`, document.String())
}

func TestPropertiesAndQuality(t *testing.T) {
	p := newPlant(t)
	limits := spb.Property("limits", spb.PropertySetList, spb.Nested(10, spb.Nested(1, spb.Property("low", spb.Int8, spb.Varint(3, 255)))))
	keys := []string{"value", "unit", "quality", "properties"}
	p.send("g/NBIRTH/n", declare("a", 1, spb.Properties(spb.Unit("V"), spb.Quality(0), limits))+declare("b", 2))
	assert.Equal(t, []string{`null "V" 0 {"engUnit":"V","Quality":0,"limits":[{"low":-1}]}`, `0 null 192 null`}, p.read(keys...))

	p.send("g/NDATA/n", unnumbered(
		report(1, 5),
		report(1, 6, spb.Properties(spb.Quality(192), spb.Unit("mV"))),
		report(2, 7, spb.Properties(spb.Quality(-2147483136)))))
	assert.Equal(t, []string{
		`5 "V" 192 {"engUnit":"V","Quality":0,"limits":[{"low":-1}]}`,
		`6 "mV" 192 {"engUnit":"mV","Quality":192,"limits":[{"low":-1}]}`,
		`null null -2147483136 {"Quality":-2147483136}`,
	}, p.read(keys...))
}

func TestNamesAndAliases(t *testing.T) {
	p := newPlant(t)
	p.send("g/NBIRTH/n", unnumbered(declare("a", 1), declare("a", 1), declare("b", 2), declare("c", 3), declare("d", 3),
		declare("Node Control/Rebirth", 4), spb.BdSeq(0)))
	outcome := p.send("g/NDATA/n", unnumbered(
		report(1, 10, spb.Name("")),
		report(1, 11, spb.Name("b")),
		report(3, 12), // Two metrics claim this alias.
		report(3, 13, spb.Name("d")),
		report(2, 14, spb.Name("new")),
		report(9, 15),
		spb.Metric(spb.IntValue(16)),
		report(4, 1),
		report(9, 1, spb.Name("Device Control/Reboot"))))
	assert.Equal(t, []string{`"a" 10`, `"b" 11`, `"d" 13`}, p.read("name", "value"))
	assert.Equal(t, Outcome{Unknown: 4}, outcome)
}

func pump(name string, alias int) string {
	motor := spb.Metric(spb.Name("Motor"), spb.Type(spb.Template), spb.Instance(declare("Amps", 1, spb.Properties(spb.Unit("A")))))
	return spb.Metric(spb.Name(name), spb.Alias(alias), spb.Type(spb.Template),
		spb.Instance(motor, declare("Starts", 2), declare("Own", alias+1)))
}

func TestTemplates(t *testing.T) {
	p := newPlant(t)
	keys := []string{"name", "value", "unit", "timestamp", "quality", "historical"}
	p.send("g/NBIRTH/n", unnumbered(
		spb.Metric(spb.Name("Pump"), spb.Type(spb.Template), spb.Definition(declare("Starts", 2))), pump("P1", 10), pump("P2", 20)))
	assert.Equal(t, []string{`"P1/Motor/Amps"`, `"P1/Starts"`, `"P1/Own"`, `"P2/Motor/Amps"`, `"P2/Starts"`, `"P2/Own"`}, p.read("name"))

	outcome := p.send("g/NDATA/n", spb.Payload(1000, 1,
		spb.Metric(spb.Alias(20), spb.Timestamp(500), spb.Historical(), spb.Instance(
			spb.Metric(spb.Name("Motor"), spb.Instance(spb.Metric(spb.Name("Amps"), spb.IntValue(3)))),
			report(2, 4, spb.Timestamp(600)))),
		spb.Metric(spb.Name("P1"), spb.Properties(spb.Quality(500)), spb.Instance(report(2, 5))),
		spb.Metric(spb.Name("P1/Starts"), spb.IntValue(6)),
		report(11, 7),
		report(2, 8)))
	assert.Equal(t, []string{
		`"P2/Motor/Amps" 3 "A" 500 192 true`,
		`"P2/Starts" 4 null 600 192 true`,
		`"P1/Starts" null null 1000 500 false`,
		`"P1/Starts" 6 null 1000 192 false`,
		`"P1/Own" 7 null 1000 192 false`,
	}, p.read(keys...))
	assert.Equal(t, 1, outcome.Unknown, "outside an instance, an alias that instances share names nothing")

	p.send("g/NDATA/n", spb.Metric(spb.Alias(10), spb.Null()))
	assert.Equal(t, []string{`"P1/Motor/Amps" null`, `"P1/Starts" null`, `"P1/Own" null`}, p.read("name", "value"))
}

func compress[W io.WriteCloser](newWriter func(io.Writer) W, payload string) string {
	var body bytes.Buffer
	w := newWriter(&body)
	_, _ = io.WriteString(w, payload)
	_ = w.Close()
	return body.String()
}

func TestCompressed(t *testing.T) {
	birth := spb.Payload(1000, 0, declare("level", 1))
	for _, payload := range []string{
		spb.Compressed("gzip", compress(gzip.NewWriter, birth)),
		spb.Compressed("DEFLATE", compress(zlib.NewWriter, birth)),
		spb.Compressed("", compress(zlib.NewWriter, birth)),
	} {
		p := newPlant(t, func(s *Settings) { s.MaxSize = len(birth) })
		p.send("g/NBIRTH/n", payload)
		assert.Equal(t, []string{`"level" 1000`}, p.read("name", "timestamp"))

		p = newPlant(t, func(s *Settings) { s.MaxSize = len(birth) - 1 })
		assert.ErrorIs(t, p.send("g/NBIRTH/n", payload).Err, value.ErrTooLarge)
	}
}

func TestPayloadsThatDoNotDecode(t *testing.T) {
	good := declare("level", 1)
	gzipped := compress(gzip.NewWriter, good)
	deepTemplate, deepSet := good, spb.Unit("V")
	for range 64 {
		deepTemplate = spb.Metric(spb.Name("t"), spb.Instance(deepTemplate))
		deepSet = spb.Property("p", spb.PropertySet, spb.Nested(9, deepSet))
	}
	for _, c := range []struct{ payload, want string }{
		{good + good[:len(good)-1], "cut short"},
		{`{"level":1}`, "not protobuf"},
		{good + spb.Metric(spb.Varint(1, 1)), "field 1 has the wrong type"},
		{declare("a", 1, spb.Properties(spb.Nested(1, "key"))), "one value for each key"},
		{spb.Compressed("LZ4", gzipped), "neither GZIP nor DEFLATE"},
		{spb.Compressed("GZIP", gzipped[:len(gzipped)-1]), "does not inflate as GZIP"},
		{spb.Compressed("GZIP", compress(gzip.NewWriter, spb.Compressed("GZIP", gzipped))), "compressed twice"},
		{deepTemplate, "limits.payload_depth"},
		{declare("a", 1, spb.Properties(deepSet)), "limits.payload_depth"},
	} {
		p := newPlant(t)
		assert.ErrorContains(t, p.send("g/NBIRTH/n", c.payload).Err, c.want)
		elements, err := p.Elements()
		assert.Empty(t, elements, "no part of it is read")
		assert.ErrorContains(t, err, c.want)
		_, err = p.Document(value.NewBudget(0))
		assert.ErrorContains(t, err, c.want)
	}
}

// A few bytes of data can call up much of a birth, again and again.
func TestRepeatingABirthIsBounded(t *testing.T) {
	p := newPlant(t)
	long := strings.Repeat("x", 1<<20)
	p.send("g/NBIRTH/n", spb.Metric(spb.Name(long), spb.Alias(1), spb.Instance())+declare(long+"y", 2))
	assert.ErrorIs(t, p.send("g/NDATA/n", strings.Repeat(spb.Metric(spb.Alias(1), spb.Instance()), 1000)).Err, value.ErrBudget)

	require.NoError(t, p.send("g/NDATA/n", strings.Repeat(report(2, 0), 1000)).Err)
	nearlySpent := value.NewBudget(0)
	require.NoError(t, nearlySpent.Spend(nearlySpent.Left()-8<<20))
	_, err := p.Document(nearlySpent)
	assert.ErrorIs(t, err, value.ErrBudget)

	assert.ErrorIs(t, p.send("g/NBIRTH/n", spb.Metric(spb.Name(long), spb.Instance(strings.Repeat(declare("m", 1), 1000)))).Err,
		value.ErrTooLarge)
}

func TestTransient(t *testing.T) {
	p := newPlant(t)
	p.send("g/NBIRTH/n", declare("kept", 1)+declare("scratch", 2, spb.Transient()))
	assert.Equal(t, []string{"false", "true"}, p.read("transient"))
	p.send("g/NDATA/n", report(1, 0)+report(2, 0)+report(1, 0, spb.Transient()))
	assert.Equal(t, []string{"false", "true", "true"}, p.read("transient"))
}

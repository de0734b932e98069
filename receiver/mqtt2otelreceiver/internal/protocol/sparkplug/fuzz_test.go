package sparkplug

import (
	"compress/zlib"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// FuzzDecode checks that any birth and data give an error or valid JSON, and leave another node as it was.
func FuzzDecode(f *testing.F) {
	for _, c := range datatypeCases {
		f.Add(spb.Metric(spb.Name("m"), spb.Alias(0), spb.Type(c.datatype), c.field), spb.Payload(1, 1, spb.Metric(spb.Alias(0), c.field)))
	}
	nested := spb.Properties(spb.Quality(0), spb.Property("set", spb.PropertySet, spb.Nested(9, spb.Unit("V"))))
	f.Add(pump("P", 10)+spb.BdSeq(1),
		spb.Metric(spb.Alias(10), nested, spb.Instance(report(2, 1, nested)))+spb.Metric(spb.Alias(10), spb.Null()))
	f.Add(spb.Compressed("", compress(zlib.NewWriter, tags(2))), report(1, 1))

	f.Fuzz(func(t *testing.T, birth, data string) {
		p := bornPlant(t, withMemory(1<<20))
		for _, m := range [][2]string{{"g/NBIRTH/fuzzed", birth}, {"g/NDATA/fuzzed", data}, {"g/NDEATH/fuzzed", data}} {
			p.send(m[0], m[1])
			if document, err := p.Document(value.NewBudget(0)); err == nil {
				require.True(t, json.Valid([]byte(document.String())) && utf8.ValidString(document.String()), document.String())
			}
		}
		require.Len(t, p.names(), 3)
	})
}

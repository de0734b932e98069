package decode

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// parserCharge returns what a format's own parser charges, beyond the step to UTF-8 that all text formats share.
func parserCharge(t *testing.T, cfg config.Decode, payload string) int {
	t.Helper()
	p := decoderFor(t, cfg).open(payload)
	// The format text does nothing but that step.
	if !p.Decoder.IsBinary() && cfg.Format != "text" {
		_, err := p.Text()
		require.NoError(t, err)
		p.Budget.Renew()
	}
	texts, err := documents(p)
	require.NoError(t, err)
	require.NotEmpty(t, texts)
	return p.Budget.Spent()
}

func TestEveryFormatIsChargedByTheSizeOfItsPayload(t *testing.T) {
	for cfg, s := range everyFormat(t) {
		t.Run(cfg.Format, func(t *testing.T) {
			small, large := s.payload(1000), s.payload(10_000)
			forSmall, forLarge := parserCharge(t, cfg, small), parserCharge(t, cfg, large)
			assert.GreaterOrEqual(t, forSmall, len(small))
			assert.GreaterOrEqual(t, forLarge, len(large))
			assert.LessOrEqual(t, forLarge, 11*forSmall)
		})
	}
}

func TestEveryFormatStopsAtTheEndOfTheBudget(t *testing.T) {
	for cfg, s := range everyFormat(t) {
		t.Run(cfg.Format, func(t *testing.T) {
			d, payload := decoderFor(t, cfg), s.payload(100)
			p := d.open(payload)
			// On a fresh budget, a pattern is charged for its worst case.
			before := p.Budget.Left() / 2
			require.NoError(t, p.Budget.Spend(before))
			want, err := documents(p)
			require.NoError(t, err)
			cost := p.Budget.Spent() - before
			for _, left := range []int{0, cost / 2, cost - 1} {
				p := d.open(payload)
				require.NoError(t, p.Budget.Spend(p.Budget.Left()-left))
				_, err := documents(p)
				require.ErrorIs(t, err, value.ErrBudget, "with %d units left", left)

				p.Budget.Renew()
				got, err := documents(p)
				require.NoError(t, err, "the next rule has a budget of its own")
				assert.Equal(t, want, got)
			}
		})
	}
}

func TestAMegabyteOfEveryFormatLeavesMostOfTheBudget(t *testing.T) {
	for cfg, s := range everyFormat(t) {
		t.Run(cfg.Format, func(t *testing.T) {
			p := decoderFor(t, cfg).open(s.payload(100 << 20 / len(s.payload(100))))
			var err error
			if p.Splits() {
				_, err = p.Decoder.split(p)
			} else {
				_, err = p.Get(nil)
			}
			require.NoError(t, err)
			assert.Less(t, p.Budget.Spent(), p.Budget.Left())
		})
	}
}

func TestNoFormatReadsAPartOfADocument(t *testing.T) {
	for cfg, s := range everyFormat(t) {
		t.Run(cfg.Format, func(t *testing.T) {
			d, payload := decoderFor(t, cfg), s.payload(3)
			for end := 1; end < len(payload); end++ {
				// A format of records may succeed, and is only shown not to panic.
				_, err := documents(d.open(payload[:end]))
				assert.True(t, err != nil || s.endsInRecord, "%q", payload[:end])
			}
		})
	}
}

func TestEveryTextFormatReadsTextAsPeopleSaveIt(t *testing.T) {
	for cfg, s := range everyFormat(t) {
		t.Run(cfg.Format, func(t *testing.T) {
			d, clean := decoderFor(t, cfg), s.payload(3)
			if d.IsBinary() {
				return
			}
			want, err := documents(d.open(clean))
			require.NoError(t, err)
			utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean + "\r\n")
			require.NoError(t, err)
			for _, saved := range []string{
				"\ufeff" + clean, clean + "\x00\x00", utf16, strings.ReplaceAll(clean+"\n", "\n", "\r\n"),
				strings.ReplaceAll(clean+"\n", "\n", "\r"),
			} {
				got, err := documents(d.open(saved))
				require.NoError(t, err, "%q", saved)
				assert.Equal(t, want, got, "%q", saved)
			}
		})
	}
}

func TestEveryFormatIsInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../../../../docs/reference/formats.md")
	require.NoError(t, err)
	for name := range testSettings.formats() {
		assert.Contains(t, string(page), "`"+name+"`")
	}
}

func TestKeysOfOtherFormatsAreRefused(t *testing.T) {
	for want, cfg := range map[string]config.Decode{
		`format: "yaml" is not one of announced, cbor, csv,`:  {Format: "yaml"},
		`compression: "lz4" is not one of deflate, gzip,`:     {Format: "json", Compression: "lz4"},
		"charset: does not apply to the format cbor":          {Format: "cbor", Charset: "latin1"},
		"schema: does not apply to the format msgpack":        {Format: "msgpack", Schema: "a.proto"},
		"extensions: does not apply to the format csv":        {Format: "csv", Extensions: "."},
		"skip_lines: does not apply to the format json":       {Format: "json", SkipLines: 1},
		"compression: does not apply to the format announced": {Format: "announced", Compression: "gzip"},
	} {
		_, err := New(cfg, Settings{Protocols: []string{"announced"}, RecordFormats: testSettings.RecordFormats})
		assert.ErrorContains(t, err, want)
	}
}

func TestStrictJSONIsReadWithoutAllocating(t *testing.T) {
	p := decoderFor(t, as("json")).open(`{"Time":"2026-03-14T09:07:04","ENERGY":{"Total":12.345,"Power":45}}`)
	path := []value.Step{{Key: "ENERGY"}, {Key: "Power"}}
	var power value.Value
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		p.Reset(p.message)
		power, _ = p.Get(path)
	}))
	assert.Equal(t, "45", power.String())
}

// BenchmarkFormats shows how the cost of decoding grows with the payload, and what time a unit of the budget stands for.
func BenchmarkFormats(b *testing.B) {
	for cfg, s := range everyFormat(b) {
		b.Run(cfg.Format, func(b *testing.B) {
			for _, readings := range []int{1000, 10_000} {
				b.Run(fmt.Sprint(readings), func(b *testing.B) {
					require.NoError(b, runPayload(b, decoderFor(b, cfg), s.payload(readings)))
				})
			}
		})
	}
}

func runPayload(b *testing.B, d *Decoder, payload string) (err error) {
	b.Helper()
	p := d.open(payload)
	b.ReportAllocs()
	for b.Loop() {
		p.Budget.Renew()
		if p.Reset(p.message); p.Splits() {
			_, err = d.split(p)
		} else {
			_, err = p.Get(nil)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*p.Budget.Spent()), "ns/unit")
	return err
}

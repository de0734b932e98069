package decode

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// streams holds {"t":21.5} as Python's gzip, zlib and zstandard compress it. The first of each is the default form.
var streams = map[string][]string{
	"gzip": {
		fromHex("1f8b0808d029b56902ff742e6a736f6e00ab562a51b23232d433ad0500d7ffddb90a000000"),
		fromHex("1f8b0800000000000203ab562a5102001997803804000000 1f8b0800000000000203b33232d433ad05009755033906000000"),
	},
	"zlib":    {fromHex("789cab562a51b23232d433ad05000f2302b1"), fromHex("1895ab562a51b23232d433ad05000f2302b1")},
	"deflate": {fromHex("ab562a51b23232d433ad0500")},
	"zstd":    {fromHex("28b52ffd200a5100007b2274223a32312e357d"), fromHex("28b52ffd04685100007b2274223a32312e357d10d3df7c")},
}

func compressedJSON(name string) config.Decode {
	return config.Decode{Format: "json", Compression: name}
}

func compress(tb testing.TB, name, content string) string {
	tb.Helper()
	var stream bytes.Buffer
	var w io.WriteCloser
	var err error
	switch name {
	case "gzip":
		w = gzip.NewWriter(&stream)
	case "zlib":
		w = zlib.NewWriter(&stream)
	case "deflate":
		w, err = flate.NewWriter(&stream, flate.DefaultCompression)
	case "zstd":
		w, err = zstd.NewWriter(&stream, zstd.WithEncoderConcurrency(1))
	}
	require.NoError(tb, err)
	_, err = io.WriteString(w, content)
	require.NoError(tb, err)
	require.NoError(tb, w.Close())
	return stream.String()
}

func TestAStreamIsReadWholeOrNotAtAll(t *testing.T) {
	for name := range compressions {
		require.NotEmpty(t, streams[name], name)
		// One Payload reads them all, since it keeps its reader from one to the next.
		p := decoderFor(t, compressedJSON(name)).open("")
		read := func(payload string) (string, error) {
			p.Reset(&message.Message{Payload: payload})
			return p.Text()
		}
		for i, stream := range streams[name] {
			for end := 1; end < len(stream) && i == 0; end++ {
				_, err := read(stream[:end])
				require.ErrorContains(t, err, "cut short", "%s %x", name, stream[:end])
			}
			_, err := read(stream + "more than a header")
			require.ErrorContains(t, err, "not "+name)
			text, err := read(stream)
			require.NoError(t, err)
			assert.JSONEq(t, `{"t":21.5}`, text)
		}
	}
}

func TestADamagedStreamFailsItsChecksum(t *testing.T) {
	for _, name := range []string{"gzip", "zlib", "zstd"} {
		stream := streams[name][1]
		assertRefuses(t, compressedJSON(name), map[string]string{stream[:len(stream)-1] + "\x55": "not " + name})
	}
}

func TestPayloadSizeBoundsTheInflatedPayload(t *testing.T) {
	for name := range compressions {
		d := decoderFor(t, compressedJSON(name))
		p := d.open(compress(t, name, strings.Repeat("a", testSize)))
		content, err := p.Bytes()
		require.NoError(t, err, name)
		assert.Len(t, content, testSize)
		assert.Greater(t, p.Budget.Spent(), testSize)

		_, err = d.open(compress(t, name, strings.Repeat("a", testSize+1))).Bytes()
		require.ErrorIs(t, err, value.ErrTooLarge, name)
	}
}

func TestEveryFormatIsReadAfterInflating(t *testing.T) {
	for cfg, s := range everyFormat(t) {
		t.Run(cfg.Format, func(t *testing.T) {
			plain := decoderFor(t, cfg)
			if plain.format.neverCompressed {
				return
			}
			payload := s.payload(3)
			want, err := documents(plain.open(payload))
			require.NoError(t, err)
			if !plain.IsBinary() {
				payload = "\ufeff" + payload + "\r\n"
			}
			cfg.Compression = "gzip"
			got, err := documents(decoderFor(t, cfg).open(compress(t, "gzip", payload)))
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}

func TestACompressedPayloadGetsAHintThatFits(t *testing.T) {
	assertRefuses(t, as("json"), map[string]string{
		streams["gzip"][0]: "set decode.compression: gzip", streams["zstd"][0]: "set decode.compression: zstd",
		streams["zlib"][0]: "set decode.compression: zlib", streams["zlib"][1]: "set decode.compression",
		streams["deflate"][0]: "set decode.compression",
	})
	assertRefuses(t, compressedJSON("deflate"), map[string]string{streams["zlib"][0]: "set decode.compression: zlib"})
	assertRefuses(t, compressedJSON("gzip"), map[string]string{`{"t":21.5}`: "not gzip, which decode.compression names", "{}": "not gzip"})
	for _, forms := range streams {
		assert.False(t, NeedsCharset(forms[0]))
	}
}

package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// compressedCost is charged for each compressed byte. A stream of tiny blocks, each with its own tables, needs this much.
	compressedCost = 48
	// inflatedCost is charged for each byte that comes out, with its share of the buffers.
	inflatedCost = 6
	// leastZstdWindow is the window that RFC 8878 asks every decoder to take.
	leastZstdWindow = 8 << 20
	// maxKeptBuffer is the largest buffer that is kept for the next payload.
	maxKeptBuffer = 64 << 10
)

type compression struct {
	name string
	// signatures are the bytes that such a stream starts with.
	signatures []string
	// open returns a reader of the stream. It reuses previous, the reader of the last payload, unless that is nil.
	open func(previous, stream io.Reader, maxSize int) (io.Reader, error)
}

var compressions = map[string]*compression{
	"gzip":    {name: "gzip", open: openGzip, signatures: []string{"\x1f\x8b"}},
	"zlib":    {name: "zlib", open: openZlib, signatures: []string{"\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"}},
	"deflate": {name: "deflate", open: openDeflate},
	"zstd":    {name: "zstd", open: openZstd, signatures: []string{"\x28\xb5\x2f\xfd"}},
}

func openGzip(previous, stream io.Reader, _ int) (io.Reader, error) {
	if r, ok := previous.(*gzip.Reader); ok {
		return r, r.Reset(stream)
	}
	return gzip.NewReader(stream)
}

func openZlib(previous, stream io.Reader, _ int) (io.Reader, error) {
	if r, ok := previous.(zlib.Resetter); ok {
		return previous, r.Reset(stream, nil)
	}
	return zlib.NewReader(stream)
}

func openDeflate(previous, stream io.Reader, _ int) (io.Reader, error) {
	if r, ok := previous.(flate.Resetter); ok {
		return previous, r.Reset(stream, nil)
	}
	return flate.NewReader(stream), nil
}

func openZstd(previous, stream io.Reader, maxSize int) (io.Reader, error) {
	if r, ok := previous.(*zstd.Decoder); ok {
		return r, r.Reset(stream)
	}
	// With a concurrency of 1 the decoder starts no goroutine, and needs no Close.
	return zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(maxSize, leastZstdWindow))))
}

// inflater keeps what is costly to make for each payload.
type inflater struct {
	stream strings.Reader
	reader io.Reader
	buffer bytes.Buffer
}

// inflate returns at most one byte more than maxSize.
func (f *inflater) inflate(c *compression, payload string, maxSize int) (string, error) {
	defer f.release()
	f.stream.Reset(payload)
	reader, err := c.open(f.reader, &f.stream, maxSize)
	if err != nil {
		return "", err
	}
	f.reader = reader
	_, err = f.buffer.ReadFrom(io.LimitReader(reader, int64(maxSize)+1))
	if err == nil && f.buffer.Len() <= maxSize {
		err = checkEnd(f.stream.Len())
	}
	return f.buffer.String(), err
}

func (f *inflater) release() {
	f.stream.Reset("")
	f.buffer.Reset()
	if f.buffer.Cap() > maxKeptBuffer {
		f.buffer = bytes.Buffer{}
	}
}

func checkEnd(bytesLeft int) error {
	if bytesLeft > 0 {
		return fmt.Errorf("the payload goes on for %d bytes after its end", bytesLeft)
	}
	return nil
}

func decompress(p *Payload) (string, error) {
	payload := p.message.Payload
	c := p.Decoder.compression
	maxSize := p.Decoder.maxSize
	if err := p.Budget.Spend(compressedCost * len(payload)); err != nil {
		return "", err
	}
	content, err := p.inflater.inflate(c, payload, maxSize)
	if err := p.Budget.Spend(inflatedCost * len(content)); err != nil {
		return "", err
	}
	switch {
	case len(content) > maxSize:
		return "", fmt.Errorf("%w: decompressed, it is past limits.payload_size (%d bytes)", value.ErrTooLarge, maxSize)
	case err == nil:
		return content, nil
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return "", fmt.Errorf("%w: its zstd window is past both 8 MiB and limits.payload_size", value.ErrTooLarge)
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		err = errCutShort
	}
	if actual := compressionOf(payload); actual != nil && actual != c {
		err = actual.hint()
	}
	return "", fmt.Errorf("not %s, which decode.compression names: %w", c.name, err)
}

// hintAtCompression replaces a format's error where the likely cause is that the payload is compressed.
func (p *Payload) hintAtCompression(err error) error {
	if c := compressionOf(p.message.Payload); c != nil && p.Decoder.compression == nil && !p.Decoder.format.neverCompressed {
		if p.Decoder.format.binary {
			// A binary payload may start like a compressed one by chance.
			return fmt.Errorf("%w; %w", err, c.hint())
		}
		return c.hint()
	}
	return err
}

// CompressionHint returns the advice for a payload that starts like a compressed one, and otherwise nil.
func CompressionHint(payload string) error {
	if c := compressionOf(payload); c != nil {
		return c.hint()
	}
	return nil
}

func (c *compression) hint() error {
	return value.Advise(fmt.Errorf("the payload looks compressed with %s", c.name), "set decode.compression: "+c.name)
}

// compressionOf is for hints only. It returns nil for a payload that has no known signature.
func compressionOf(payload string) *compression {
	startsWith := func(signature string) bool { return strings.HasPrefix(payload, signature) }
	for _, c := range compressions {
		if slices.ContainsFunc(c.signatures, startsWith) && !utf8.ValidString(payload) {
			return c
		}
	}
	return nil
}

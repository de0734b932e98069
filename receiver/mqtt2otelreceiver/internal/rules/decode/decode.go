// Package decode turns payloads into values. Each format is a file and a row in formats.go.
package decode

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.uber.org/zap"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var errCutShort = errors.New("the payload is cut short")

// Decoder holds the settings for reading payloads of one format. A Payload does the reading.
// A Decoder is immutable, and any number of goroutines may share it.
type Decoder struct {
	format format
	// charset and compression are nil unless configured.
	charset     encoding.Encoding
	compression *compression
	maxDepth    int
	maxSize     int
	// One of parse and split is set.
	parse parser
	split splitter
}

// Settings is what a Decoder needs beside its keys.
type Settings struct {
	MaxDepth int
	// MaxSize bounds a payload once it is decompressed.
	MaxSize int
	// Logger takes warnings about files that are read at the start.
	Logger *zap.Logger
	// Protocols lists the formats that need what earlier messages have announced.
	Protocols []string
	// RecordFormats are those that other packages implement.
	RecordFormats []RecordFormat
	// Locate, if set, is asked about every file and folder that a format reads.
	Locate Locator
}

// Locator returns the path to open for one that the configuration or a schema names. It forbids the path by returning an error.
type Locator func(path string) (string, error)

func (s Settings) locate(path string) (string, error) {
	if s.Locate == nil {
		return path, nil
	}
	return s.Locate(path)
}

func (s Settings) readFile(path string) ([]byte, error) {
	located, err := s.locate(path)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(located)
}

// formats returns the formats of this package and those of the settings.
func (s Settings) formats() map[string]format {
	all := maps.Clone(formats)
	for _, name := range s.Protocols {
		all[name] = protocolFormat
	}
	for _, f := range s.RecordFormats {
		all[f.Name] = format{newSplitter: f.newSplitter, keys: f.Keys}
	}
	return all
}

// New returns the Decoder for cfg. An error starts with the key at fault.
func New(cfg config.Decode, set Settings) (*Decoder, error) {
	formats := set.formats()
	format, known := formats[cfg.Format]
	if !known {
		return nil, fmt.Errorf("format: %q is not one of %s", cfg.Format, namesOf(formats))
	}
	for _, key := range cfg.SetKeys() {
		if !format.takes(key, formats) {
			return nil, fmt.Errorf("%s: does not apply to the format %s", key, cfg.Format)
		}
	}
	d := &Decoder{format: format, compression: compressions[cfg.Compression], maxDepth: set.MaxDepth, maxSize: set.MaxSize}
	if cfg.Compression != "" && d.compression == nil {
		return nil, fmt.Errorf("compression: %q is not one of %s", cfg.Compression, namesOf(compressions))
	}
	var err error
	if cfg.Charset != "" {
		d.charset, err = htmlindex.Get(cfg.Charset)
		if err != nil {
			return nil, fmt.Errorf("charset: %q is not known; use a name such as windows-1252 or utf-16le", cfg.Charset)
		}
	}
	if format.newSplitter != nil {
		d.split, err = format.newSplitter(cfg, set)
	} else {
		d.parse, err = format.newParser(cfg, set)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func namesOf[V any](table map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(table)), ", ")
}

// IsBinary reports whether payloads are bytes, of which none is padding.
func (d *Decoder) IsBinary() bool { return d.format.binary || d.compression != nil }

// HasText reports whether payloads are text, once they are decompressed.
func (d *Decoder) HasText() bool { return !d.format.binary }

// Splits reports whether payloads must be read through Payload.Documents.
func (d *Decoder) Splits() bool { return d.split != nil }

// Untyped reports whether the format writes numbers as text.
func (d *Decoder) Untyped() bool { return d.format.untyped }

// Dialect says how paths read the format's documents.
func (d *Decoder) Dialect() value.Dialect { return d.format.dialect }

// isLimit tells a payload that is past a limit from one that does not fit its format.
func isLimit(err error) bool {
	return errors.Is(err, value.ErrBudget) || errors.Is(err, value.ErrTooDeep) || errors.Is(err, value.ErrTooLarge)
}

// malformed says that a payload is not in the named format. Limits pass unchanged, and so does nil.
func malformed(name string, err error) error {
	if err == nil || isLimit(err) {
		return err
	}
	return fmt.Errorf("not %s: %w", name, err)
}

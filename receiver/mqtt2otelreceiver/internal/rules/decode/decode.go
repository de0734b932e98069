// Package decode turns payloads into trees.
package decode

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"go.uber.org/zap"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// padding is what devices leave around a payload.
const padding = " \t\r\n\x00"

// Decoder reads payloads of one format.
type Decoder struct {
	format   format
	charset  encoding.Encoding
	maxDepth int
	// One of parse and split is set.
	parse func(payload string) (value.Value, error)
	split func(text string) []Part
}

// Part is one of the documents in a payload that holds several.
type Part struct {
	// Text stands in for the payload.
	Text string
	Data value.Value
}

// Settings is what a Decoder needs beside its keys.
type Settings struct {
	MaxDepth int
	// MaxSize bounds a payload once it is decompressed.
	MaxSize int
	// Logger takes warnings about files that are read at the start.
	Logger *zap.Logger
}

type format struct {
	// keys lists the keys that only some formats take.
	keys    []string
	untyped bool
	dialect value.Dialect
	prepare func(*Decoder, config.Decode, Settings) error
}

var formats = map[string]format{
	"json":             {prepare: prepareJSON},
	"json5":            {prepare: prepareJSON5},
	"text":             {prepare: prepareText, untyped: true},
	"xml":              {prepare: prepareXML, untyped: true, dialect: value.Markup},
	"csv":              {prepare: prepareCSV, untyped: true, keys: []string{"delimiter", "columns"}},
	"regex":            {prepare: preparePattern(compileRegex), untyped: true, keys: []string{"pattern"}},
	"grok":             {prepare: preparePattern(compileGrok), untyped: true, keys: []string{"pattern"}},
	"dissect":          {prepare: preparePattern(compileDissect), untyped: true, keys: []string{"pattern"}},
	"hivemq_event_log": {prepare: prepareHiveMQ, keys: []string{"extensions"}},
}

// New returns the Decoder for cfg. An error starts with the key at fault.
func New(cfg config.Decode, set Settings) (*Decoder, error) {
	format, known := formats[cfg.Format]
	if !known {
		return nil, fmt.Errorf("format: %q is not one of %s", cfg.Format, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	for key, isSet := range map[string]bool{
		"pattern": cfg.Pattern != "", "delimiter": cfg.Delimiter != "", "columns": len(cfg.Columns) > 0, "extensions": cfg.Extensions != "",
	} {
		if isSet && !slices.Contains(format.keys, key) {
			return nil, fmt.Errorf("%s: does not apply to the format %s", key, cfg.Format)
		}
	}
	d := &Decoder{format: format, maxDepth: set.MaxDepth}
	if cfg.Charset != "" {
		var err error
		if d.charset, err = htmlindex.Get(cfg.Charset); err != nil {
			return nil, fmt.Errorf("charset: %q is not known; use a name such as windows-1252 or utf-16le", cfg.Charset)
		}
	}
	return d, format.prepare(d, cfg, set)
}

// Separators returns how cfg says that numbers are written. An error starts with the key at fault.
func Separators(cfg config.Decode) (value.Separators, error) {
	decimal, ok := oneOf(cfg.DecimalSeparator, ".,")
	if !ok {
		return value.Separators{}, errors.New(`decimal_separator: must be "." or ","`)
	}
	group, ok := oneOf(cfg.GroupSeparator, ".,'’_ \u00a0\u202f")
	if !ok {
		return value.Separators{}, errors.New("group_separator: must be a point, a comma, an apostrophe, an underscore or a space")
	}
	if group != 0 && group == decimal || group == '.' && decimal == 0 {
		return value.Separators{}, errors.New("group_separator: must differ from decimal_separator, which is a point by default")
	}
	return value.Separators{Decimal: decimal, Group: group}, nil
}

func oneOf(text, choices string) (rune, bool) {
	if text == "" {
		return 0, true
	}
	r, size := utf8.DecodeRuneInString(text)
	return r, size == len(text) && strings.ContainsRune(choices, r)
}

// IsBinary reports whether payloads are bytes, of which none is padding.
func (d *Decoder) IsBinary() bool { return false }

// IsEmpty reports whether a text payload holds nothing but padding.
func IsEmpty(payload string) bool {
	return (payload == "" || payload[0] <= ' ') && strings.Trim(payload, padding) == ""
}

// Decode returns a payload's tree. A payload that is just a word for no reading is null in every format but text.
func (d *Decoder) Decode(payload string) (value.Value, error) {
	data, err := d.parse(payload)
	if err != nil && value.NewText(d.trimmed(payload)).IsNoReading() {
		return value.NewNull(), nil
	}
	return data, err
}

// Splits reports whether payloads are read with Split in place of Decode.
func (d *Decoder) Splits() bool { return d.split != nil }

// Split returns the documents in a payload. There may be none.
func (d *Decoder) Split(payload string) []Part { return d.split(d.Text(payload)) }

// Untyped reports whether the format writes numbers as text.
func (d *Decoder) Untyped() bool { return d.format.untyped }

// Dialect says how paths read the format's trees.
func (d *Decoder) Dialect() value.Dialect { return d.format.dialect }

// Text returns a payload as valid UTF-8, without a byte order mark or trailing padding.
func (d *Decoder) Text(payload string) string {
	return strings.TrimRight(d.toUTF8(payload), padding)
}

func (d *Decoder) trimmed(payload string) string {
	return strings.TrimSpace(d.Text(payload))
}

func (d *Decoder) toUTF8(payload string) string {
	charset := d.charset
	if charset == nil {
		if utf8.ValidString(payload) {
			return strings.TrimPrefix(payload, "\ufeff")
		}
		charset = unicode.UTF8
	}
	// These decoders replace what they cannot read, and never fail.
	text, _, _ := transform.String(unicode.BOMOverride(charset.NewDecoder()), payload)
	return value.ValidText(text)
}

func prepareText(d *Decoder, _ config.Decode, _ Settings) error {
	d.parse = func(payload string) (value.Value, error) { return value.NewText(d.trimmed(payload)), nil }
	return nil
}

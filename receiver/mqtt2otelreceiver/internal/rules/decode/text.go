package decode

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// padding is what devices leave around a text payload.
const padding = " \t\r\n\x00"

// charsetCost is charged for each byte that is converted, which may become three.
const charsetCost = 16

// IsEmpty reports whether a text payload holds nothing but padding.
func IsEmpty(payload string) bool {
	return (payload == "" || payload[0] <= ' ') && strings.Trim(payload, padding) == ""
}

// NeedsCharset reports whether a payload looks like text in a charset other than UTF-8, for a hint.
// One that is binary, compressed, or just cut inside its last character does not.
func NeedsCharset(payload string) bool {
	text := strings.TrimRight(payload, padding)
	for cut := max(len(text)-utf8.UTFMax+1, 1); cut < len(text); cut++ {
		// A lone last byte outside JSON is more likely a letter, such as é in Latin-1.
		if !utf8.FullRuneInString(text[cut:]) && (cut < len(text)-1 || opensJSON(text)) {
			text = text[:cut]
		}
	}
	return !utf8.ValidString(text) && !hasControlCharacters(text) && !strings.HasPrefix(text, "<?xml")
}

// hasControlCharacters passes over those that text has, and the escape of a colored log line.
func hasControlCharacters(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n\x1b", r) })
}

func parseText(p *Payload) (value.Value, error) {
	text, err := p.trimmedText()
	return value.NewText(text), err
}

// toUTF8 returns the payload as valid UTF-8 without a byte order mark.
func toUTF8(p *Payload) (string, error) {
	content, err := p.Bytes()
	if err != nil {
		return "", err
	}
	charset := p.Decoder.charset
	if charset == nil {
		if utf8.ValidString(content) {
			return strings.TrimPrefix(content, "\ufeff"), p.Budget.Spend(len(content))
		}
		charset = unicode.UTF8
	}
	if err := p.Budget.Spend(charsetCost * len(content)); err != nil {
		return "", err
	}
	// These decoders replace what they cannot read, and never fail.
	text, _, _ := transform.String(unicode.BOMOverride(charset.NewDecoder()), content)
	return value.ValidText(text), nil
}

// cutLine splits text at its first line end, which is LF, CRLF or CR.
func cutLine(text string) (line, rest string) {
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		return text, ""
	}
	if strings.HasPrefix(text[end:], "\r\n") {
		return text[:end], text[end+2:]
	}
	return text[:end], text[end+1:]
}

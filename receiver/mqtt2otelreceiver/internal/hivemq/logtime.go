package hivemq

import (
	"strconv"
	"strings"
	"time"
)

const (
	// maxFractionDigits is the precision of nanoseconds.
	maxFractionDigits = 9
	// epochDigits is the number of digits that Unix seconds have from 2001 to 2286.
	epochDigits = 10
)

// In a shape, 0 stands for any digit.
var (
	clockShapes  = []string{"0000-00-00 00:00:00", "0000-00-00T00:00:00"}
	offsetShapes = []string{"Z", "+00:00", "-00:00", "+0000", "-0000", " +0000", " -0000", " +00:00", " -00:00", "+00", "-00"}
)

// findTime returns the first ISO 8601 time in text, with its fraction and offset.
// A regular expression would cost more than the rest of the line's parsing.
func findTime(text string) string {
	for start := range len(text) {
		end := skipShape(text, start, clockShapes...)
		if end > start {
			end = skipFraction(text, end)
			end = skipShape(text, end, offsetShapes...)
			return text[start:end]
		}
	}
	return ""
}

// Instant returns the time of a drop that has one, for sorting. A time with no offset counts as UTC.
func (d *Drop) Instant() time.Time {
	text := d.Time
	clockEnd := len(clockShapes[0])
	fractionEnd := skipFraction(text, clockEnd)
	nanoseconds := 0
	if fractionEnd > clockEnd {
		digits := text[clockEnd+1 : fractionEnd]
		nanoseconds = number(digits)
		for range maxFractionDigits - len(digits) {
			nanoseconds *= 10
		}
	}
	wall := time.Date(number(text[:4]), time.Month(number(text[5:7])), number(text[8:10]),
		number(text[11:13]), number(text[14:16]), number(text[17:19]), nanoseconds, time.UTC)
	return wall.Add(-parseOffset(text[fractionEnd:]))
}

// parseOffset reads text in one of the offsetShapes.
func parseOffset(text string) time.Duration {
	text = strings.TrimSpace(text)
	if len(text) < len("+00") {
		return 0
	}
	hours := number(text[1:3])
	minutes := number(strings.TrimPrefix(text[3:], ":"))
	offset := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	if text[0] == '-' {
		return -offset
	}
	return offset
}

// number reads digits that a shape has checked.
func number(digits string) int {
	n := 0
	for i := range len(digits) {
		n = 10*n + int(digits[i]-'0')
	}
	return n
}

// formatEpoch writes a Unix time in seconds, milliseconds, microseconds or nanoseconds as ISO 8601. It returns "" for other text.
func formatEpoch(text string) string {
	whole, fraction, _ := strings.Cut(text, ".")
	if len(whole) < epochDigits || (len(whole)-epochDigits)%3 != 0 {
		return ""
	}
	digits := whole + fraction + strings.Repeat("0", maxFractionDigits)
	nanoseconds, err := strconv.ParseInt(digits[:epochDigits+maxFractionDigits], 10, 64)
	if err != nil {
		return ""
	}
	return time.Unix(0, nanoseconds).UTC().Format(time.RFC3339Nano)
}

func skipFraction(text string, start int) int {
	end := skipShape(text, start, ",0", ".0")
	if end == start {
		return start
	}
	for range maxFractionDigits - 1 {
		end = skipShape(text, end, "0")
	}
	return end
}

// skipShape moves past the first shape that fits text at start.
func skipShape(text string, start int, shapes ...string) int {
	for _, shape := range shapes {
		if hasShape(text[start:], shape) {
			return start + len(shape)
		}
	}
	return start
}

func hasShape(text, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		isDigit := '0' <= text[i] && text[i] <= '9'
		if text[i] != shape[i] && (shape[i] != '0' || !isDigit) {
			return false
		}
	}
	return true
}

package hivemq

// maxFractionDigits is the precision of nanoseconds.
const maxFractionDigits = 9

// findTime returns the first ISO 8601 time in text, with its fraction and offset.
// It does without a regular expression, which would cost more than the rest of a line.
func findTime(text string) string {
	for start := range len(text) {
		end := skipShape(text, start, "0000-00-00 00:00:00", "0000-00-00T00:00:00")
		if end == start {
			continue
		}
		if fraction := skipShape(text, end, ",0", ".0"); fraction > end {
			end = fraction
			for range maxFractionDigits - 1 {
				end = skipShape(text, end, "0")
			}
		}
		return text[start:skipShape(text, end, "Z", "+00:00", "-00:00", "+0000", "-0000", " +0000", " -0000", " +00:00", " -00:00", "+00", "-00")]
	}
	return ""
}

// skipShape moves past the first shape that fits text at start. In a shape, 0 stands for any digit.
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
		if isDigit := '0' <= text[i] && text[i] <= '9'; text[i] != shape[i] && (shape[i] != '0' || !isDigit) {
			return false
		}
	}
	return true
}

package rewrite

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// commonDateFormat matches the formats that ParseTime reads without being told.
	commonDateFormat = regexp.MustCompile(`^[oOsurRtT]$|^yyyy-MM-dd'?T'?HH:mm`)
	// standardDateFormats are .NET's one-letter formats when no culture is set.
	standardDateFormats = map[string]string{
		"d": "MM/dd/yyyy", "D": "dddd, dd MMMM yyyy", "f": "dddd, dd MMMM yyyy HH:mm", "F": "dddd, dd MMMM yyyy HH:mm:ss",
		"g": "MM/dd/yyyy HH:mm", "G": "MM/dd/yyyy HH:mm:ss", "U": "dddd, dd MMMM yyyy HH:mm:ss",
	}
	// dateDirectives maps .NET's custom format specifiers to strptime's.
	dateDirectives = map[string]string{
		"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m",
		"dddd": "%A", "ddd": "%a", "dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I",
		"mm": "%M", "m": "%M", "ss": "%S", "s": "%S", "tt": "%p", "zzz": "%z", "zz": "%z", "K": "%z",
	}
)

func (r *rewriter) parseDateTime(a []Value) Value {
	if len(a) == 1 {
		return Time(a[0])
	}
	format := r.fixed(a[1], "a date format")
	if commonDateFormat.MatchString(format) {
		return Time(a[0])
	}
	if custom, ok := standardDateFormats[format]; ok {
		format = custom
	}
	layout, err := strptimeLayout(format)
	if err != nil {
		return r.fail("%v", err)
	}
	return r.checkedCall(timeKind, "ParseTime", Text(a[0]), Literal("UTC"), Literal(layout))
}

func strptimeLayout(format string) (string, error) {
	var layout strings.Builder
	for format != "" {
		char := format[:1]
		run := format[:len(format)-len(strings.TrimLeft(format, char))]
		var literal string
		switch {
		case char == "'" || char == `"`:
			literal, format, _ = strings.Cut(format[1:], char)
		case char == `\` && len(format) > 1:
			literal = format[1:2]
			format = format[2:]
		case char == "f" || char == "F":
			layout.WriteString("%f")
			format = format[len(run):]
		case strings.ContainsAny(char, "yMdHhmstzKg"):
			directive, ok := dateDirectives[run]
			if !ok {
				return "", fmt.Errorf("%s in a date format has no equal in the Collector", run)
			}
			layout.WriteString(directive)
			format = format[len(run):]
		default:
			literal = char
			format = format[1:]
		}
		layout.WriteString(strings.ReplaceAll(literal, "%", "%%"))
	}
	return layout.String(), nil
}

func times(count Value, factor int64) Value {
	count = Integer(count)
	if n, ok := count.constant.(int64); ok {
		return Literal(n * factor)
	}
	if factor == 1 {
		return count
	}
	return arithmetic(count, "*", Literal(factor))
}

func addMonths(factor int64) function {
	return function{2, 2, func(_ *rewriter, a []Value) Value {
		return call(timeKind, "AddMonths", Time(a[0]), times(a[1], factor))
	}}
}

func addDuration(factor int64, unit string) function {
	return function{2, 2, func(_ *rewriter, a []Value) Value {
		return add(Time(a[0]), call(durationKind, "Duration", Join(times(a[1], factor), Literal(unit))))
	}}
}

func convertTimezone(r *rewriter, a []Value) Value {
	return r.checkedCall(timeKind, "ConvertZone", Time(a[0]), Literal(r.fixed(a[1], "a time zone")), Literal(r.fixed(a[2], "a time zone")))
}

package hivemq

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

// maxWrapping bounds how deeply a message may be wrapped. An encoder's record inside Docker's, inside a forwarder's list, takes 6.
const maxWrapping = 12

// messageKeys are the keys under which encoders and forwarders put the message, in order of preference.
var messageKeys = []string{
	"formattedMessage", // logback's JsonEncoder, if it is told to write it
	"message",          // logback, Logstash, ECS, Filebeat, Vector
	"log",              // Docker, Fluent Bit
	"short_message",    // GELF
	"MESSAGE",          // journald
	"msg",
}

// timeKeys are the keys of a record's time, in order of preference.
var timeKeys = []string{`\@timestamp`, "timestamp", "time", "ts", "timeMillis", "date", "__REALTIME_TIMESTAMP"}

// Drops yields the drops in one line of a log, which is plain text or JSON. A JSON line can hold several.
// The only error is ErrDamagedLine.
func Drops(line string) iter.Seq2[Drop, error] {
	return func(yield func(Drop, error) bool) {
		wrapping{}.readLine(line, yield)
	}
}

// wrapping is what the JSON around a message has told so far. Its methods return false once yield has.
type wrapping struct {
	// time is that of the innermost record that has one.
	time  string
	depth int
}

func (w wrapping) readLine(line string, yield func(Drop, error) bool) bool {
	prefix, mentionsDrop := textBeforeDrop(line)
	if !mentionsDrop {
		return true
	}
	if before, text, isJSON := cutJSON(line, prefix); isJSON {
		// json.Valid limits the depth of nesting, and gjson's validator does not.
		if !json.Valid([]byte(text)) {
			return yield(Drop{}, ErrDamagedLine)
		}
		w.time = cmp.Or(findTime(before), w.time)
		return w.readValue(gjson.Parse(text), yield)
	}
	drop, err := ParseLine(line)
	if errors.Is(err, ErrOtherLine) {
		return true
	}
	if err == nil && drop.Time == "" {
		drop.Time = w.time
	}
	return yield(drop, err)
}

// cutJSON returns the JSON that holds a line's message, and the text before it, such as a container's name.
// prefix is all of the line before the message.
func cutJSON(line, prefix string) (before, text string, isJSON bool) {
	if strings.IndexByte(prefix, '"') < 0 {
		return "", "", false
	}
	text = strings.Trim(line, padding+",")
	switch {
	case strings.HasPrefix(text, "[") && json.Valid([]byte(text)):
		return "", text, true
	case strings.HasPrefix(text, `"`) && json.Valid([]byte(text)):
		return "", text, true
	case strings.HasPrefix(text, `"`) && strings.Count(prefix, `"`) > 1:
		// One member of a record that is indented over many lines.
		return "", "{" + text + "}", true
	case strings.Count(prefix, "{") > strings.Count(prefix, "}"):
		start := strings.IndexByte(text, '{')
		before = text[:start]
		return before, text[start:], !strings.Contains(before, clientEvent)
	}
	return "", "", false
}

func (w wrapping) readValue(value gjson.Result, yield func(Drop, error) bool) bool {
	w.depth++
	switch {
	case w.depth > maxWrapping:
		return yield(Drop{}, ErrDamagedLine)
	case value.IsObject():
		return w.readRecord(value, yield)
	case value.IsArray():
		for _, element := range value.ForEach {
			if !w.readValue(element, yield) {
				return false
			}
		}
		return true
	}
	return w.readText(value.Str, yield)
}

func (w wrapping) readText(text string, yield func(Drop, error) bool) bool {
	for line := range Lines(text) {
		if !w.readLine(line, yield) {
			return false
		}
	}
	return true
}

// readRecord reads one member of a record. Others may repeat the message, or hold text that a client chose.
func (w wrapping) readRecord(record gjson.Result, yield func(Drop, error) bool) bool {
	w.time = cmp.Or(recordTime(record), w.time)
	for _, key := range messageKeys {
		message := record.Get(key)
		if message.Type != gjson.String {
			continue
		}
		if key == "message" {
			return w.readText(fillPlaceholders(message.Str, record.Get("arguments")), yield)
		}
		return w.readText(message.Str, yield)
	}
	// The key has been renamed, or the record is nested in another.
	for _, member := range record.ForEach {
		if _, mentionsDrop := textBeforeDrop(member.Raw); mentionsDrop {
			return w.readValue(member, yield)
		}
	}
	return true
}

// fillPlaceholders formats a message as SLF4J does. By default, logback's JsonEncoder writes the pattern and its arguments apart.
func fillPlaceholders(pattern string, arguments gjson.Result) string {
	if !arguments.IsArray() {
		return pattern
	}
	var message strings.Builder
	for _, argument := range arguments.ForEach {
		before, after, found := strings.Cut(pattern, "{}")
		if !found {
			break
		}
		message.WriteString(before)
		message.WriteString(argument.String())
		pattern = after
	}
	return message.String() + pattern
}

// recordTime returns a record's time in ISO 8601, or "" if it has none.
func recordTime(record gjson.Result) string {
	for _, key := range timeKeys {
		text := record.Get(key).String()
		if found := cmp.Or(findTime(text), formatEpoch(text)); found != "" {
			return found
		}
	}
	return ""
}

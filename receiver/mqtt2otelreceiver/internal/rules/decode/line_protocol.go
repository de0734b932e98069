package decode

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// lineProtocolCost is charged for each byte.
const lineProtocolCost = 12

func parseLineProtocol(p *Payload) (value.Value, error) {
	text, err := p.trimmedText()
	if err != nil {
		return value.Value{}, err
	}
	if !strings.Contains(text, "\n") && strings.Contains(text, "\r") {
		text = withLineFeeds(text)
	}
	data, err := p.build(len(text), func(w *writer) { writeLines(w, text) })
	return data, malformed("line protocol", err)
}

func writeLines(w *writer, text string) {
	w.spend(lineProtocolCost * len(text))
	lines := lineprotocol.NewDecoderWithBytes(bytesOf(text))
	for w.begin(value.List); w.err == nil && lines.Next(); {
		if err := writeLine(w, lines); err != nil {
			// The library quotes the payload at any length.
			w.fail(fmt.Errorf("%.200s", err.Error()))
		}
	}
}

func writeLine(w *writer, line *lineprotocol.Decoder) error {
	measurement, err := line.Measurement()
	if err != nil {
		return err
	}
	w.begin(value.Map)
	w.put("measurement", value.NewText(textOf(measurement)))
	if err := writeTags(w, line); err != nil {
		return err
	}
	if err := writeFields(w, line); err != nil {
		return err
	}
	timestamp, err := readTimestamp(line)
	w.put("timestamp", timestamp)
	w.end()
	return err
}

func writeTags(w *writer, line *lineprotocol.Decoder) error {
	w.key("tags")
	w.begin(value.Map)
	defer w.end()
	for w.err == nil {
		key, tag, err := line.NextTag()
		if key == nil {
			return err
		}
		w.put(textOf(key), value.NewText(textOf(tag)))
	}
	return nil
}

func writeFields(w *writer, line *lineprotocol.Decoder) error {
	w.key("fields")
	w.begin(value.Map)
	defer w.end()
	for w.err == nil {
		key, kind, text, err := line.NextFieldBytes()
		if key == nil {
			return err
		}
		if kind == lineprotocol.Float {
			w.spend(numberCost(textOf(text)))
		}
		field, err := readField(kind, text)
		if err != nil {
			return fmt.Errorf("the field %.40q: %w", key, err)
		}
		w.put(textOf(key), field)
	}
	return nil
}

func readField(kind lineprotocol.ValueKind, text []byte) (value.Value, error) {
	if kind == lineprotocol.String {
		return value.NewText(textOf(text)), nil
	}
	field, err := lineprotocol.NewValueFromBytes(kind, text)
	switch {
	case err != nil:
		return value.Value{}, err
	case kind == lineprotocol.Int:
		return value.NewInt(field.IntV()), nil
	case kind == lineprotocol.Uint:
		return unsigned(field.UintV()), nil
	case kind == lineprotocol.Bool:
		return value.NewBool(field.BoolV()), nil
	}
	return value.NewDouble(field.FloatV()), nil
}

// readTimestamp gives null for a line that has none, so that a rule takes the arrival time.
func readTimestamp(line *lineprotocol.Decoder) (value.Value, error) {
	digits, err := line.TimeBytes()
	if digits == nil {
		return value.NewNull(), err
	}
	timestamp, err := strconv.ParseInt(textOf(digits), 10, 64)
	if err != nil {
		return value.Value{}, errors.New("a timestamp is not a 64-bit integer")
	}
	return value.NewInt(timestamp), nil
}

// Package messages reads and writes files of MQTT messages.
package messages

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// maxMessageSize leaves room for a payload well past the default limit, escaped.
const maxMessageSize = 64 << 20

var errTooLarge = fmt.Errorf("a message takes more than %d MiB", maxMessageSize>>20)

// How each kind of file starts. Anything else is taken for the output of mosquitto_sub -v.
var (
	startOfArray    = regexp.MustCompile(`\A\s*\[\s*([{\]]|\z)`)
	startOfIndented = regexp.MustCompile(`\A\s*\{[ \t\r]*\n`)
	startOfCRLines  = regexp.MustCompile(`\A\s*\{[^\n]*\}\r+\{`)
	startOfLines    = regexp.MustCompile(`\A\s*\{\s*["']|(?m)^\{.*"topic"`)
)

// Error says which part of the input is no message.
type Error struct {
	// Place is "line 3", or "message 3" where messages are not one to a line.
	Place string
	// Cause may quote the input.
	Cause error
}

func (e *Error) Error() string { return e.Place + ": " + e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// Read yields each message as soon as it is complete, or an *Error in its place. It reads JSON objects,
// one to a line, indented or in an array, and what mosquitto_sub prints with -v, -F %j or -F %J.
// Between lines of messages, it passes over comments.
func Read(input io.Reader) iter.Seq2[message.Message, error] {
	return func(yield func(message.Message, error) bool) {
		text := bufio.NewReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)))
		// Only what has arrived is looked at, so that a pipe is never waited for.
		if _, err := text.Peek(1); err != nil {
			if !errors.Is(err, io.EOF) {
				yield(message.Message{}, &Error{Place: "line 1", Cause: err})
			}
			return
		}
		switch start, _ := text.Peek(text.Buffered()); {
		case startOfArray.Match(start):
			readValues(text, true, yield)
		case startOfIndented.Match(start), startOfCRLines.Match(start):
			readValues(text, false, yield)
		default:
			readLines(text, startOfLines.Match(start), yield)
		}
	}
}

func readLines(input io.Reader, isJSON bool, yield func(message.Message, error) bool) {
	lines := newLineReader(input)
	for line, ok := lines.next(); ok; line, ok = lines.next() {
		// No topic starts with #, but one may start with two slashes.
		if text := strings.TrimSpace(line); text == "" || text[0] == '#' || isJSON && strings.HasPrefix(text, "//") {
			continue
		}
		number, parse := lines.number, parseVerbose
		if isJSON = isJSON || strings.HasPrefix(line, `{"`) && strings.Contains(line, `"topic"`); isJSON {
			parse = parseLine
		}
		msg, err := parse(line, lines)
		if err != nil {
			err = &Error{Place: fmt.Sprint("line ", number), Cause: err}
		}
		if !yield(msg, err) {
			return
		}
	}
	if err := lines.scanner.Err(); err != nil {
		if errors.Is(err, bufio.ErrTooLong) {
			err = errTooLarge
		}
		yield(message.Message{}, &Error{Place: fmt.Sprint("line ", lines.number+1), Cause: err})
	}
}

// readValues reads JSON objects with any line breaks. After broken JSON it cannot find the next one.
func readValues(input io.Reader, inArray bool, yield func(message.Message, error) bool) {
	limited := &io.LimitedReader{R: input, N: maxMessageSize}
	decoder := json.NewDecoder(limited)
	if inArray {
		_, _ = decoder.Token() // The caller has seen the bracket.
	}
	number := 1
	placed := func(err error) error {
		if err == nil {
			return nil
		}
		if limited.N == 0 {
			err = errTooLarge
		}
		return &Error{Place: fmt.Sprint("message ", number), Cause: err}
	}
	for ; decoder.More(); number++ {
		var text json.RawMessage
		if err := decoder.Decode(&text); err != nil {
			yield(message.Message{}, placed(err))
			return
		}
		limited.N = maxMessageSize
		if msg, err := Parse(text); !yield(msg, placed(err)) {
			return
		}
	}
	if inArray {
		if _, err := decoder.Token(); err != nil {
			yield(message.Message{}, placed(errors.New("the array has no closing ]")))
			return
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		yield(message.Message{}, placed(errors.New("unexpected text after the last message")))
	}
}

// lineReader gives lines with their carriage returns, which may belong to a payload.
type lineReader struct {
	scanner *bufio.Scanner
	number  int
	// repeat says that next gives the last line again.
	repeat bool
}

func newLineReader(input io.Reader) *lineReader {
	scanner := bufio.NewScanner(input)
	scanner.Buffer(nil, maxMessageSize)
	// A long line arrives in many pieces, and must not be searched from its start each time.
	searched := 0
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data[searched:], '\n'); i >= 0 {
			end := searched + i
			searched = 0
			return end + 1, data[:end], nil
		}
		if searched = len(data); atEOF && len(data) > 0 {
			searched = 0
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &lineReader{scanner: scanner}
}

func (r *lineReader) next() (string, bool) {
	if !r.repeat && (r.scanner.Err() != nil || !r.scanner.Scan()) {
		return "", false
	}
	r.repeat = false
	r.number++
	return r.scanner.Text(), true
}

// nextIf takes the next line only if it fits.
func (r *lineReader) nextIf(fits func(line string) bool) (string, bool) {
	line, ok := r.next()
	if ok && !fits(line) {
		r.repeat = true
		r.number--
		return "", false
	}
	return line, ok
}

// CheckTopic refuses a topic to which nobody could publish.
func CheckTopic(topic string) error {
	if topic == "" || strings.ContainsAny(topic, "+#") {
		return fmt.Errorf("the topic %q must be a concrete one, neither empty nor with + or #", topic)
	}
	return nil
}

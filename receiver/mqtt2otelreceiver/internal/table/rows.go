package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var errNotUTF8 = errors.New(`the text is not UTF-8; save the file as "CSV UTF-8"`)

// rowReader reads rows, and knows their lines in the file.
type rowReader struct {
	csv *csv.Reader
	// unread has the text that csv has buffered, from the start of the next row.
	unread bytes.Buffer
	// above counts the lines of the file before the reader's text, and line is where the last row starts.
	above, line int
}

func newRowReader(text io.Reader, separator rune, above int) *rowReader {
	r := &rowReader{above: above}
	r.csv = newCSVReader(io.TeeReader(text, &r.unread), separator)
	return r
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma = separator
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	// This lets a quote follow ", ". With tabs it would swallow empty cells.
	r.TrimLeadingSpace = separator != '\t'
	return r
}

// next is read for the next row that has anything in it.
func (r *rowReader) next() ([]string, error) {
	for {
		cells, err := r.read()
		if err != nil || slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			return cells, err
		}
	}
}

// read returns the clean cells of a row. The slice is valid until the next call.
func (r *rowReader) read() ([]string, error) {
	cells, err := r.split()
	if err != nil {
		return nil, err
	}
	for i, cell := range cells {
		if !utf8.ValidString(cell) || strings.Contains(cell, "\x00") {
			return nil, &LineError{Line: r.line, Err: errNotUTF8}
		}
		cells[i] = cleanCell(cell)
	}
	return cells, nil
}

func (r *rowReader) split() ([]string, error) {
	start := r.csv.InputOffset()
	cells, err := r.csv.Read()
	text := r.unread.Next(int(r.csv.InputOffset() - start))
	fault, isFault := errors.AsType[*csv.ParseError](err)
	switch {
	case err == nil:
		line, _ := r.csv.FieldPos(0)
		r.line = r.above + line
		return cells, nil
	case !isFault:
		return nil, err
	case errors.Is(err, csv.ErrBareQuote):
		// A quote inside a cell, as in 3" pipe, is text. Reading all rows leniently would let an open quote swallow the rest.
		r.line = r.above + fault.StartLine
		lenient := newCSVReader(bytes.NewReader(text), r.csv.Comma)
		lenient.LazyQuotes = true
		return lenient.Read()
	}
	return nil, errorAt(r.above+fault.StartLine, "a cell starts with a double quote, and does not end with one")
}

// cleanCell gives what a spreadsheet shows. Pasted text brings invisible characters, and exports write ="007" to keep the zeros.
func cleanCell(cell string) string {
	cell = strings.TrimFunc(cell, func(char rune) bool { return unicode.IsSpace(char) || unicode.Is(unicode.Cf, char) })
	if strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) && strings.Count(cell, `"`) == 2 {
		return strings.Trim(cell[1:], `"`)
	}
	return cell
}

// bareCRReader turns each CR into an LF.
type bareCRReader struct{ io.Reader }

func (r bareCRReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize bounds a file, at several million rows.
	MaxSize = 256 << 20
	// The header must end within headSize bytes, and have at most maxTitleLines above it.
	headSize      = 256 << 10
	maxTitleLines = 1000
	// separators are those that spreadsheets save with.
	separators = ",;\t|"
)

// LineError is a fault of a file, at a line of it.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Err) }

func (e *LineError) Unwrap() error { return e.Err }

func errorAt(line int, format string, args ...any) error {
	return &LineError{Line: line, Err: fmt.Errorf(format, args...)}
}

// Parse reads CSV as spreadsheets save it. key names the column by which rows are found. A fault of the content is a *LineError.
func Parse(file io.Reader, key string) (*Table, error) {
	text, head := decodeText(file)
	rows, err := findHeader(text, head, key)
	if err != nil {
		return nil, err
	}
	header, err := rows.next()
	if err != nil {
		return nil, err
	}
	b := builder{Table: &Table{columns: slices.Clone(header), keyColumn: columnOf(header, key)}}
	if err := b.checkHeader(rows.line); err != nil {
		return nil, err
	}
	for {
		cells, err := rows.next()
		if errors.Is(err, io.EOF) {
			return b.finish()
		}
		if err == nil {
			err = b.checkRow(cells, rows.line)
		}
		if err != nil {
			return nil, err
		}
		b.add(rows.line, cells[:min(len(cells), len(b.columns))])
	}
}

// decodeText returns the file as UTF-8 with LF or CRLF, and a copy of its start.
func decodeText(file io.Reader) (text io.Reader, head string) {
	buffered := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), headSize)
	start, _ := buffered.Peek(headSize) // A file may be shorter, and reading on gives any other error again.
	head = string(start)
	if !strings.Contains(head, "\r") || strings.Contains(head, "\r\n") {
		return buffered, head
	}
	// Excel on old Macs ends rows with a bare CR.
	return bareCRReader{buffered}, strings.ReplaceAll(head, "\r", "\n")
}

// findHeader returns a reader that starts at the first row with the key's column.
func findHeader(text io.Reader, head, key string) (*rowReader, error) {
	offset := 0
	for above := 0; above < maxTitleLines && offset < len(head); above++ {
		for _, separator := range separators {
			header, err := newRowReader(strings.NewReader(head[offset:]), separator, above).read()
			if errors.Is(err, errNotUTF8) {
				return nil, err
			}
			if columnOf(header, key) >= 0 {
				_, err = io.CopyN(io.Discard, text, int64(offset))
				return newRowReader(text, separator, above), err
			}
		}
		line, _, _ := strings.Cut(head[offset:], "\n")
		offset += len(line) + 1
	}
	return nil, errorAt(1, "no line has the column %q, which key names", key)
}

func columnOf(header []string, name string) int {
	return slices.IndexFunc(header, func(column string) bool { return strings.EqualFold(column, strings.TrimSpace(name)) })
}

func (t *Table) checkHeader(line int) error {
	seen := map[string]bool{}
	for i, column := range t.columns {
		isSecondKey := i != t.keyColumn && strings.EqualFold(column, t.columns[t.keyColumn])
		if column != "" && seen[column] || isSecondKey {
			return errorAt(line, "two columns are named %q", column)
		}
		seen[column] = true
	}
	return nil
}

func (t *Table) checkRow(cells []string, line int) error {
	isShort := len(cells) == 1 || len(cells) < len(t.columns)
	if isShort && strings.ContainsAny(cells[0], separators) {
		return errorAt(line, "the row does not use the separator that the header does")
	}
	if t.keyColumn >= len(cells) || cells[t.keyColumn] == "" {
		return errorAt(line, "the row has nothing in the column %q", t.columns[t.keyColumn])
	}
	for i, cell := range cells {
		if cell != "" && (i >= len(t.columns) || t.columns[i] == "") {
			return errorAt(line, "cell %d has no column in the header; name one, or quote the cell that has the separator in it", i+1)
		}
	}
	return nil
}

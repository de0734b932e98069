// Package table reads the CSV files that give the Lookup converter its rows.
package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// MaxSize bounds a file, at several million rows.
	MaxSize = 256 << 20
	// maxTitleLines bounds the lines above the header.
	maxTitleLines = 1000
	// separators are those that spreadsheets save with.
	separators = ",;\t|"
)

// Table is the rows of one file. It is immutable.
type Table struct {
	columns   []string
	keyColumn int
	// cells holds each row as its line number, and then the length and the text of each cell.
	// One block takes a fraction of the memory that a value for each cell would.
	cells string
	// rows maps a key to the start of its row in cells.
	rows   map[string]uint32
	digest string
}

// LineError is a fault of a file, at a line of it.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Err) }

func errorAt(line int, format string, args ...any) error {
	return &LineError{Line: line, Err: fmt.Errorf(format, args...)}
}

// Parse reads CSV as spreadsheets save it. key names the column by which rows are found. Its errors are a *LineError.
func Parse(content, key string) (*Table, error) {
	text, err := decodeText(content)
	if err != nil {
		return nil, err
	}
	rows, header := findHeader(text, key)
	if rows == nil {
		return nil, errorAt(1, "no line has the column %q, which key names", key)
	}
	t := &Table{columns: header, keyColumn: columnOf(header, key)}
	if err := t.checkHeader(rows.line); err != nil {
		return nil, err
	}
	if err := t.read(rows); err != nil {
		return nil, err
	}
	return t, nil
}

// findHeader returns the first row that has the key's column, and a reader of the rows below it. That is nil if there is none.
func findHeader(text, key string) (*rowReader, []string) {
	for above := 0; above < maxTitleLines && text != ""; above++ {
		for _, separator := range separators {
			rows := newRowReader(text, separator, above)
			header, err := rows.next(false)
			if err == nil && columnOf(header, key) >= 0 {
				return rows, slices.Clone(header)
			}
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return nil, nil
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

func (t *Table) read(rows *rowReader) error {
	var block strings.Builder
	block.Grow(len(rows.text) + len(rows.text)/8)
	var starts []uint32
	var length [binary.MaxVarintLen64]byte
	for {
		cells, err := rows.next(true)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = t.checkRow(cells, rows.line)
		}
		if err != nil {
			return err
		}
		starts = append(starts, uint32(block.Len()))
		block.Write(binary.AppendUvarint(length[:0], uint64(rows.line)))
		for i := range t.columns {
			var cell string
			if i < len(cells) {
				cell = cells[i]
			}
			block.Write(binary.AppendUvarint(length[:0], uint64(len(cell))))
			block.WriteString(cell)
		}
		if block.Len() > 2*MaxSize {
			return errorAt(rows.line, "the table has too many cells")
		}
	}
	t.cells = block.String()
	t.digest = fmt.Sprintf("%q %x", t.columns, xxhash.Sum64String(t.cells))
	return t.index(starts)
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

func (t *Table) index(starts []uint32) error {
	t.rows = make(map[string]uint32, len(starts))
	for _, start := range starts {
		line, rest := cutNumber(t.cells[start:])
		var key string
		for range t.keyColumn + 1 {
			key, rest = cutCell(rest)
		}
		if earlier, taken := t.rows[key]; taken {
			earlierLine, _ := cutNumber(t.cells[earlier:])
			return errorAt(line, "the key %.80q is also in line %d", key, earlierLine)
		}
		t.rows[key] = start
	}
	return nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.rows) }

// Digest changes with the rows, and is the same in every process.
func (t *Table) Digest() string { return t.digest }

// Find returns a row as a map of texts, without its key and its empty cells.
func (t *Table) Find(key string) (value.Value, bool) {
	start, found := t.rows[key]
	if !found {
		return value.Value{}, false
	}
	_, rest := cutNumber(t.cells[start:])
	var row value.Builder
	row.Begin(value.Map)
	for i, column := range t.columns {
		var cell string
		cell, rest = cutCell(rest)
		if i != t.keyColumn && cell != "" {
			row.Put(column, value.NewText(cell))
		}
	}
	return row.Value(), true
}

func cutNumber(block string) (number int, rest string) {
	n, size := binary.Uvarint([]byte(block[:min(len(block), binary.MaxVarintLen32)]))
	return int(n), block[size:]
}

func cutCell(block string) (cell, rest string) {
	length, rest := cutNumber(block)
	return rest[:length], rest[length:]
}

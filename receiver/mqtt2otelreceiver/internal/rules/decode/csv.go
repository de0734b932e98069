package decode

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// maxTableSize bounds a table as a tree, in which every row repeats the column names.
const maxTableSize = 32 << 20

type table struct {
	delimiter rune
	// columns is nil if the first row names them.
	columns []string
}

func prepareCSV(d *Decoder, cfg config.Decode, _ Settings) error {
	// In single quotes, YAML leaves \t as two characters.
	delimiter := strings.Replace(cmp.Or(cfg.Delimiter, ","), `\t`, "\t", 1)
	if utf8.RuneCountInString(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\r\n\x00\ufffd") {
		return errors.New("delimiter: must be one character, and neither a quote nor a line break")
	}
	var t table
	t.delimiter, _ = utf8.DecodeRuneInString(delimiter)
	for _, column := range cfg.Columns {
		t.columns = append(t.columns, string(column))
	}
	if err := checkDistinct(t.columns); err != nil {
		return fmt.Errorf("columns: %w", err)
	}
	// A last tab may be the delimiter before an empty cell.
	trailing := strings.ReplaceAll(padding, delimiter, "")
	d.parse = func(payload string) (value.Value, error) {
		data, err := t.parse(strings.TrimRight(d.toUTF8(payload), trailing))
		if err != nil {
			return value.Value{}, fmt.Errorf("not CSV as configured: %w", err)
		}
		return data, nil
	}
	return nil
}

func (t table) parse(text string) (value.Value, error) {
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma = t.delimiter
	rows.TrimLeadingSpace = !unicode.IsSpace(t.delimiter)
	rows.FieldsPerRecord = -1
	columns := t.columns
	var b value.Builder
	b.Begin(value.List)
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return b.Value(), nil
		} else if err != nil {
			return value.Value{}, err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case allEmpty(cells) || slices.Equal(cells, columns):
		case columns == nil:
			columns, err = cells, checkHeader(cells)
		default:
			err = writeRow(&b, columns, cells)
		}
		if err != nil {
			line, _ := rows.FieldPos(0)
			return value.Value{}, fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func writeRow(b *value.Builder, columns, cells []string) error {
	if len(cells) != len(columns) {
		return fmt.Errorf("%d cells for the %d columns %.40q; check decode.delimiter, and that the header is the first row",
			len(cells), len(columns), columns[:min(len(columns), 8)])
	}
	b.Begin(value.Map)
	for i, column := range columns {
		if column != "" {
			b.Put(column, value.NewText(cells[i]))
		}
	}
	b.End()
	if b.Len() > maxTableSize {
		return fmt.Errorf("the rows take more than %d bytes with their column names", maxTableSize)
	}
	return nil
}

// checkHeader refuses a first row that would name the columns wrongly in silence.
func checkHeader(cells []string) error {
	if i := strings.IndexAny(cells[0], ",;\t|"); len(cells) == 1 && i >= 0 {
		return fmt.Errorf("the header is one column that holds %q; set decode.delimiter", cells[0][i])
	}
	for _, cell := range cells {
		if _, err := strconv.ParseFloat(cell, 64); err == nil {
			return fmt.Errorf("the header holds the number %.40q; without a header, set decode.columns", cell)
		}
		if strings.Contains(strings.ReplaceAll(cell, "\r\n", ""), "\r") {
			return errors.New("lines end in a bare carriage return; send LF or CRLF")
		}
	}
	return checkDistinct(cells)
}

func checkDistinct(columns []string) error {
	seen := make(map[string]bool, len(columns))
	for _, column := range columns {
		if seen[column] && column != "" {
			return fmt.Errorf("the column %.40q appears twice", column)
		}
		seen[column] = true
	}
	return nil
}

func allEmpty(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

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
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// csvCost is charged for each byte.
	csvCost = 12
	// cellCost is charged for each cell, since package csv holds a whole row, however wide.
	cellCost = 64
)

type table struct {
	// delimiter is 0 if a sep= line may set it.
	delimiter rune
	skipLines int
	// columns is nil if the first row names them.
	columns []string
}

func newCSV(cfg config.Decode, _ Settings) (parser, error) {
	t := table{skipLines: cfg.SkipLines}
	if cfg.Delimiter != "" {
		// In single quotes, YAML leaves \t as two characters.
		if t.delimiter = asDelimiter(strings.Replace(cfg.Delimiter, `\t`, "\t", 1)); t.delimiter == 0 {
			return nil, errors.New("delimiter: must be one character, and neither a quote nor a line break")
		}
	}
	if cfg.SkipLines < 0 {
		return nil, errors.New("skip_lines: must not be negative")
	}
	for _, column := range cfg.Columns {
		t.columns = append(t.columns, string(column))
	}
	if err := checkDistinct(t.columns); err != nil {
		return nil, fmt.Errorf("columns: %w", err)
	}
	return func(p *Payload) (value.Value, error) {
		text, err := p.paddedText()
		if err != nil {
			return value.Value{}, err
		}
		w := p.newWriter()
		w.fail(t.write(w, text))
		data, err := w.finish()
		return data, malformed("CSV as configured", err)
	}, nil
}

// asDelimiter returns 0 for text that cannot be one.
func asDelimiter(text string) rune {
	r, size := utf8.DecodeRuneInString(text)
	if size != len(text) || strings.ContainsRune("\"\r\n\x00\ufffd", r) {
		return 0
	}
	return r
}

func (t table) write(w *writer, text string) error {
	if w.spend(csvCost * len(text)); w.err != nil {
		return w.err
	}
	text, skipped, declared := t.cutPreamble(text)
	if skipped < t.skipLines {
		return fmt.Errorf("the payload has fewer lines than decode.skip_lines (%d)", t.skipLines)
	}
	delimiter := cmp.Or(t.delimiter, declared, ',')
	// A last tab may be the delimiter before an empty cell.
	text = strings.TrimRight(text, strings.ReplaceAll(padding, string(delimiter), ""))
	w.spend(cellCost * strings.Count(text, string(delimiter)))

	// Blank lines stand in for the preamble, so that errors count lines as the payload does.
	rows := csv.NewReader(strings.NewReader(strings.Repeat("\n", skipped) + withLineFeeds(text)))
	rows.Comma, rows.TrimLeadingSpace = delimiter, !unicode.IsSpace(delimiter)
	rows.FieldsPerRecord, rows.ReuseRecord = -1, true
	columns := t.columns
	for w.begin(value.List); w.err == nil; w.spend(valueCost) {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case allEmpty(cells) || slices.Equal(cells, columns):
		case columns == nil:
			columns, err = slices.Clone(cells), checkHeader(cells)
		default:
			err = writeRow(w, columns, cells)
		}
		if err != nil {
			line, _ := rows.FieldPos(0)
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
	return nil
}

// cutPreamble removes the lines to skip, and a spreadsheet's sep= line among or after them.
func (t table) cutPreamble(text string) (rows string, skipped int, declared rune) {
	for ; text != ""; skipped++ {
		line, rest := cutLine(text)
		name, setting, _ := strings.Cut(strings.Trim(line, `"`), "=")
		if strings.EqualFold(name, "sep") && declared == 0 && asDelimiter(setting) != 0 {
			declared = asDelimiter(setting)
		} else if skipped >= t.skipLines {
			break
		}
		text = rest
	}
	return text, skipped, declared
}

// withLineFeeds rewrites a table whose first row ends in a bare CR, which package csv does not take for a line end.
func withLineFeeds(text string) string {
	var rewritten []byte
	isQuoted := false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"':
			isQuoted = !isQuoted
		case isQuoted || c != '\r' && c != '\n':
		case rewritten != nil:
			rewritten[i] = '\n'
		case strings.HasPrefix(strings.TrimLeft(text[i:], "\r"), "\n"):
			return text
		default:
			rewritten = []byte(text)
			rewritten[i] = '\n'
		}
	}
	if rewritten == nil {
		return text
	}
	return string(rewritten)
}

func writeRow(w *writer, columns, cells []string) error {
	if len(cells) != len(columns) {
		return fmt.Errorf("%d cells for the %d columns %.40q; check decode.delimiter, and set decode.skip_lines if lines stand above the header",
			len(cells), len(columns), columns[:min(len(columns), 8)])
	}
	w.begin(value.Map)
	for i, column := range columns {
		if column != "" {
			w.put(column, value.NewText(cells[i]))
		}
	}
	w.end()
	return nil
}

// checkHeader refuses a first row that would name the columns wrongly in silence.
func checkHeader(cells []string) error {
	if i := strings.IndexAny(cells[0], ",;\t|"); len(cells) == 1 && i >= 0 {
		return fmt.Errorf("the header is one column that holds %q; set decode.delimiter", cells[0][i])
	}
	for _, cell := range cells {
		if cell == "" {
			continue
		}
		if _, err := strconv.ParseFloat(cell, 64); !errors.Is(err, strconv.ErrSyntax) {
			return fmt.Errorf("the header holds the number %.40q; without a header, set decode.columns", cell)
		}
		if strings.Contains(strings.ReplaceAll(cell, "\r\n", ""), "\r") {
			return errors.New("some lines end in a line feed and others in a bare carriage return")
		}
	}
	return checkDistinct(cells)
}

func checkDistinct(columns []string) error {
	seen := map[string]bool{}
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

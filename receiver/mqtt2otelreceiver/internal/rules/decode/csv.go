package decode

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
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
	// rereadCost is charged for each row that is read a second time, for a quote inside a cell.
	rereadCost = 1000
)

// table is how a rule's CSV payloads are written.
type table struct {
	// delimiter is 0 if a sep= line may set it.
	delimiter rune
	skipLines int
	// columns is nil if the first row names them.
	columns []string
}

func newCSV(cfg config.Decode, _ Settings) (parser, error) {
	// In single quotes, YAML leaves \t as two characters.
	t := table{delimiter: asDelimiter(strings.Replace(cfg.Delimiter, `\t`, "\t", 1)), skipLines: cfg.SkipLines}
	if cfg.Delimiter != "" && t.delimiter == 0 {
		return nil, errors.New("delimiter: must be one character, and neither a quote nor a line break")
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
	rows, err := t.open(text, w.budget)
	if err != nil {
		return err
	}
	columns := t.columns
	if columns == nil {
		columns = slices.Clone(withoutEmptyTail(rows.next(), 0))
	}
	headerLine := rows.line
	cells := rows.nextAfter(columns)
	// doubted is the first row for as long as it may be a second header.
	var doubted []string
	if t.columns == nil && columns != nil {
		if err := checkHeader(columns, cells, rows.isDelimiterKnown); err != nil {
			return fmt.Errorf("line %d: %w", headerLine, err)
		}
		if !slices.ContainsFunc(cells, isFigure) {
			doubted = slices.Clone(cells)
		}
	}
	w.begin(value.List)
	for cells != nil && w.err == nil {
		if err := writeRow(w, columns, cells); err != nil {
			return fmt.Errorf("line %d: %w", rows.line, err)
		}
		if doubted != nil && slices.ContainsFunc(cells, isFigure) {
			if isSecondHeader(columns, doubted, cells) {
				return errSeveralHeaders(rows.line)
			}
			doubted = nil
		}
		cells = rows.nextAfter(columns)
	}
	return rows.err
}

// open charges for the text, and returns a reader of its rows.
func (t table) open(text string, budget *value.Budget) (*rowReader, error) {
	if err := budget.Spend(csvCost * len(text)); err != nil {
		return nil, err
	}
	text, skipped, declared := t.cutPreamble(text)
	if skipped < t.skipLines {
		return nil, value.Advise(fmt.Errorf("the payload has fewer lines than the %d to skip", t.skipLines), "check decode.skip_lines")
	}
	delimiter := cmp.Or(t.delimiter, declared, ',')
	// A last tab may be the delimiter before an empty cell.
	text = strings.TrimRight(text, strings.ReplaceAll(padding, string(delimiter), ""))
	// Blank lines stand in for the preamble, so that errors count lines as the payload does.
	text = strings.Repeat("\n", skipped) + withLineFeeds(text, delimiter)
	rows := &rowReader{csv: newCSVReader(text, delimiter), text: text, budget: budget, isDelimiterKnown: t.delimiter != 0 || declared != 0}
	return rows, budget.Spend(cellCost * strings.Count(text, string(delimiter)))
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
func withLineFeeds(text string, delimiter rune) string {
	var rewritten []byte
	isQuoted := false
	previous := delimiter
	for i, c := range text {
		switch {
		case c == '"':
			// Only a quote at the start of a cell opens one. Two in a row close it and open it again.
			isQuoted = !isQuoted && (previous == delimiter || strings.ContainsRune("\"\r\n", previous))
		case isQuoted || c != '\r' && c != '\n':
		case rewritten != nil:
			rewritten[i] = '\n'
		case strings.HasPrefix(strings.TrimLeft(text[i:], "\r"), "\n"):
			return text
		default:
			rewritten = []byte(text)
			rewritten[i] = '\n'
		}
		if c != ' ' || c == delimiter {
			previous = c
		}
	}
	if rewritten == nil {
		return text
	}
	return string(rewritten)
}

// rowReader gives the rows of a table. It keeps the first error, and gives no row after it.
type rowReader struct {
	csv    *csv.Reader
	text   string
	budget *value.Budget
	// isDelimiterKnown is false if the delimiter is a comma only because nothing names another.
	isDelimiterKnown bool
	// line is where the last row started.
	line int
	err  error
}

func newCSVReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.TrimLeadingSpace = !unicode.IsSpace(delimiter)
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	return r
}

// next returns the trimmed cells of the next row that is not empty, or nil. They are valid until the next call.
func (r *rowReader) next() []string {
	for r.err == nil {
		cells, err := r.read()
		if errors.Is(err, io.EOF) {
			break
		}
		r.err = cmp.Or(err, r.budget.Spend(valueCost))
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if r.err == nil && slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) {
			return cells
		}
	}
	return nil
}

// nextAfter is next, but also skips the rows that repeat the header.
func (r *rowReader) nextAfter(header []string) []string {
	for {
		cells := withoutEmptyTail(r.next(), len(header))
		if cells == nil || !slices.Equal(cells, header) {
			return cells
		}
	}
}

// withoutEmptyTail drops the empty cells that a delimiter at the end of a line makes, but keeps at least width cells.
func withoutEmptyTail(cells []string, width int) []string {
	for len(cells) > width && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (r *rowReader) read() ([]string, error) {
	start := r.csv.InputOffset()
	cells, err := r.csv.Read()
	fault, isFault := errors.AsType[*csv.ParseError](err)
	if !isFault {
		if err == nil {
			r.line, _ = r.csv.FieldPos(0)
		}
		return cells, err
	}
	r.line = fault.StartLine
	if !errors.Is(err, csv.ErrBareQuote) {
		err = fmt.Errorf("line %d: a cell in quotes is not closed, or the delimiter %q does not follow it", r.line, r.csv.Comma)
		return nil, value.Advise(err, "check decode.delimiter")
	}
	// A quote inside a cell, as in pipe 3" dia, is text. Only this row is read leniently,
	// since a lenient reader would take all the rows after an unclosed quote for one cell.
	if err := r.budget.Spend(rereadCost); err != nil {
		return nil, err
	}
	lenient := newCSVReader(r.text[start:r.csv.InputOffset()], r.csv.Comma)
	lenient.LazyQuotes = true
	return lenient.Read()
}

func writeRow(w *writer, columns, cells []string) error {
	if len(cells) != len(columns) {
		err := fmt.Errorf("%d cells for the %d columns %.40q", len(cells), len(columns), columns[:min(len(columns), 8)])
		return value.Advise(err, "check decode.delimiter, and set decode.skip_lines if lines stand above the header")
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

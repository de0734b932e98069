package table

import (
	"encoding/csv"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func decodeText(content string) (string, error) {
	text, _, err := transform.String(xunicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", errorAt(1, "%w", err)
	}
	if strings.Count(text, "\r") > strings.Count(text, "\r\n") {
		// Excel on old Macs ends rows with a bare CR, and the lines within a cell with LF.
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	line := 0
	for content := range strings.Lines(text) {
		line++
		if !utf8.ValidString(content) || strings.Contains(content, "\x00") {
			return "", errorAt(line, `the text is not UTF-8; save the file as "CSV UTF-8"`)
		}
	}
	return text, nil
}

// rowReader reads the rows of text, and knows their lines in the file.
type rowReader struct {
	text string
	csv  *csv.Reader
	// above counts the lines of the file before text, and line is where the last row starts.
	above, line int
}

func newRowReader(text string, separator rune, above int) *rowReader {
	return &rowReader{text: text, csv: newCSVReader(text, separator), above: above}
}

func newCSVReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = separator
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	// This lets a quote follow ", ". With tabs it would swallow empty cells.
	r.TrimLeadingSpace = separator != '\t'
	return r
}

// next returns the clean cells of a row. They are valid until the next call.
func (r *rowReader) next(skipsEmpty bool) ([]string, error) {
	for {
		cells, err := r.read()
		if err != nil {
			return nil, err
		}
		isEmpty := true
		for i, cell := range cells {
			cells[i] = cleanCell(cell)
			isEmpty = isEmpty && cells[i] == ""
		}
		if !isEmpty || !skipsEmpty {
			return cells, nil
		}
	}
}

// cleanCell gives what a spreadsheet shows. Pasted text brings invisible characters, and exports write ="007" to keep the zeros.
func cleanCell(cell string) string {
	cell = strings.TrimFunc(cell, func(char rune) bool { return unicode.IsSpace(char) || unicode.Is(unicode.Cf, char) })
	if strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) && strings.Count(cell, `"`) == 2 {
		return strings.Trim(cell[1:], `"`)
	}
	return cell
}

func (r *rowReader) read() ([]string, error) {
	start := r.csv.InputOffset()
	cells, err := r.csv.Read()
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
		lenient := newCSVReader(r.text[start:r.csv.InputOffset()], r.csv.Comma)
		lenient.LazyQuotes = true
		return lenient.Read()
	}
	return nil, errorAt(r.above+fault.StartLine, "a cell starts with a double quote, and does not end with one")
}

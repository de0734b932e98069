package decode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	numberCell = regexp.MustCompile(`^[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?$`)
	// nameCell has a letter, and is no time such as 2026-03-14T09:26:40Z or number such as 1e3.
	nameCell = regexp.MustCompile(`^\pL|[^\PLTZeE]`)
)

// checkHeader refuses a first row that would name the columns wrongly in silence. firstRow is nil if no row follows it.
func checkHeader(header, firstRow []string, isDelimiterKnown bool) error {
	if other := otherDelimiter(header, firstRow, isDelimiterKnown); other != 0 {
		return fmt.Errorf("the header holds %q; if that stands between its columns, set decode.delimiter", other)
	}
	if i := slices.IndexFunc(header, numberCell.MatchString); i >= 0 && isData(header, firstRow) {
		return fmt.Errorf("the header holds the number %.40q; without a header, set decode.columns", header[i])
	}
	if isTitle(header, firstRow) {
		return fmt.Errorf("%.40q looks like a title, and the next row like the header; set decode.skip_lines", strings.Join(header, ""))
	}
	for _, cell := range header {
		if strings.Contains(strings.ReplaceAll(cell, "\r\n", ""), "\r") {
			return errors.New("some lines end in a line feed and others in a bare carriage return")
		}
	}
	return checkDistinct(header)
}

// otherDelimiter returns the character that seems to separate the cells in place of the configured one, or 0.
func otherDelimiter(header, firstRow []string, isDelimiterKnown bool) rune {
	for _, candidate := range ",;\t|" {
		inHeader := strings.Count(strings.Join(header, ""), string(candidate))
		inRow := strings.Count(strings.Join(firstRow, ""), string(candidate))
		// In "level, m;volume" and "4,5;12" the comma gives two columns by chance.
		isInEveryRow := !isDelimiterKnown && candidate != ',' && (firstRow == nil || inHeader == inRow)
		if inHeader > 0 && (len(header) == 1 || isInEveryRow) {
			return candidate
		}
	}
	return 0
}

// isData reports whether a header that holds a number is more likely a row of data. Columns may be named by numbers,
// such as depths or percentiles. Then another column has a name, and a row follows.
func isData(header, firstRow []string) bool {
	if firstRow == nil || !slices.ContainsFunc(header, nameCell.MatchString) {
		return true
	}
	// "north,4.5" above "south,6" is data: it has a fraction, and its numbers stand where those of the next row do.
	hasFraction := slices.ContainsFunc(header, func(cell string) bool {
		return numberCell.MatchString(cell) && strings.ContainsAny(cell, ".,")
	})
	return hasFraction && slices.EqualFunc(header, firstRow, func(a, b string) bool {
		return numberCell.MatchString(a) == numberCell.MatchString(b)
	})
}

// isTitle reports whether a header names one column, and the row after it has several names and no number.
// A spreadsheet saves a title so, with empty cells up to the width of the table.
func isTitle(header, firstRow []string) bool {
	return countFilled(header) == 1 && countFilled(firstRow) > 1 && !slices.ContainsFunc(firstRow, numberCell.MatchString)
}

func countFilled(cells []string) int {
	count := 0
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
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

package decode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var (
	numberCell = regexp.MustCompile(`^[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?$`)
	// nameCell has a letter, and is no time such as 2026-03-14T09:26:40Z or number such as 1e3.
	nameCell    = regexp.MustCompile(`^\pL|[^\PLTZeE]`)
	timeCell    = regexp.MustCompile(`^\d{1,4}[-/. ](?:\d\d?|\pL{3})[-/. ]\d|^\d\d?:\d\d`)
	groupedCell = regexp.MustCompile(`^[-+]?\d[\d.,' ]+$`)
	// faultCell is what loggers and spreadsheets write for a reading that they lack.
	faultCell = regexp.MustCompile(`(?i)^(?:[-?*]+|[-+]?inf|n/?a|#.+|(?:err|fail|fault).*|invalid|missing|timeout|unavailable|unknown)$`)
)

// checkHeader refuses a first row that would name the columns wrongly in silence. firstRow is nil if no row follows it.
func checkHeader(header, firstRow []string, isDelimiterKnown bool) error {
	if other := otherDelimiter(header, firstRow, isDelimiterKnown); other != 0 {
		return value.Advise(fmt.Errorf("the header holds %q", other), "if the columns are separated otherwise, set decode.delimiter")
	}
	if i := slices.IndexFunc(header, numberCell.MatchString); i >= 0 && isData(header, firstRow) {
		return value.Advise(fmt.Errorf("the header holds the number %.40q", header[i]), "without a header, set decode.columns")
	}
	if len(header) == 1 && len(firstRow) > 1 && !slices.ContainsFunc(firstRow, isFigure) {
		return value.Advise(fmt.Errorf("%.40q looks like a title, and the next row like the header", header[0]), "set decode.skip_lines")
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

// isSecondHeader reports whether the first row, which has no figure, holds names or units. data is the first row that has one.
func isSecondHeader(header, firstRow, data []string) bool {
	aboveFigures := 0
	aboveText := 0
	for i, cell := range firstRow {
		switch {
		case isPlaceholder(cell):
		case !isFigure(data[i]):
			aboveText++
		case unit.UCUM(strings.Trim(cell, "[]()")) != "" || timeCell.MatchString(header[i]):
			return true
		default:
			aboveFigures++
		}
	}
	// In a table of keys and values, a text may well stand above a number.
	return aboveFigures > aboveText
}

func errSeveralHeaders(dataLine int) error {
	advice := fmt.Sprintf("if a title stands above the header, set decode.skip_lines to pass over it; "+
		"otherwise set decode.skip_lines to %d, and name the columns in decode.columns", dataLine-1)
	return value.Advise(fmt.Errorf("the data starts on line %d, below several rows of names or units", dataLine), advice)
}

// isFigure reports whether a cell is a number, a date or a time of day.
func isFigure(cell string) bool {
	return numberCell.MatchString(cell) || groupedCell.MatchString(cell) || timeCell.MatchString(cell)
}

// isPlaceholder reports whether a cell is a word that may stand in a column of numbers.
func isPlaceholder(cell string) bool {
	_, err := value.Separators{}.Number(value.NewText(cell))
	return err == nil || faultCell.MatchString(cell)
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

package unit

import (
	_ "embed"
	"strings"
	"sync"
)

var (
	//go:embed units.txt
	unitsFile string
	//go:embed signs.txt
	signsFile string
)

// entry is one line of units.txt.
type entry struct {
	ucum string
	// preferred is the spelling that a misspelling becomes.
	preferred string
}

// table finds a unit by each of the columns of units.txt.
type table struct {
	usual, misspelt, words map[string]entry
	signs                  *strings.Replacer
}

var loadTable = sync.OnceValue(func() *table {
	t := &table{usual: map[string]entry{}, misspelt: map[string]entry{}, words: map[string]entry{}}
	for _, row := range rows(unitsFile) {
		usual := strings.Fields(row[1])
		e := entry{ucum: row[0], preferred: usual[0]}
		t.usual[e.ucum] = e
		for _, spelling := range usual {
			t.usual[normalize(spelling)] = e
		}
		for spelling := range strings.FieldsSeq(row[2]) {
			t.misspelt[spelling] = e
		}
		for word := range strings.FieldsSeq(row[3]) {
			t.words[word] = e
		}
	}
	var pairs []string
	for _, row := range rows(signsFile) {
		pairs = append(pairs, row[0], row[1])
	}
	t.signs = strings.NewReplacer(pairs...)
	return t
})

// rows returns the cells of each line that is neither empty nor a comment.
func rows(file string) [][]string {
	var all [][]string
	for line := range strings.Lines(file) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		all = append(all, cells)
	}
	return all
}

// find looks up a normalized spelling, and ignores the spaces in it.
func (t *table) find(spelling string) (e entry, isUsual, found bool) {
	spelling = strings.ReplaceAll(spelling, " ", "")
	e, found = t.usual[spelling]
	if found {
		return e, true, true
	}
	e, found = t.misspelt[strings.ToLower(spelling)]
	return e, false, found
}

package infer

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxSourceKeys bounds the attributes that one table gives.
	maxSourceKeys = 8
	// fewDevices might each have sent only once.
	fewDevices = 16
)

var (
	sourceKeys     = lexicon.SetOf("sources")
	weakSourceKeys = lexicon.SetOf("weak_sources")
	passing        = lexicon.SetOf("passing")
	sourceHolders  = lexicon.SetOf("source_holders")
	labelHolders   = lexicon.SetOf("label_holders")

	plainName      = regexp.MustCompile(`^\pL{1,20}[-_]?\d{0,4}$`)
	coordinatePair = regexp.MustCompile(`\d\.\d{3,}\s*[,; ]\s*-?\d+\.\d{3,}`)
)

// sourcesOf returns the columns of a table that say which device, or which part of one, a row is about.
// Without them as attributes, the readings of several sources would share a series.
func (a *Analysis) sourcesOf(t *table, taken map[*column]bool) []*column {
	var named, unnamed []*column
	for _, c := range t.columns {
		switch {
		case taken[c] || !a.mayBeSource(c):
		case c.isNamedAsSource():
			named = append(named, c)
		default:
			unnamed = append(unnamed, c)
		}
	}
	hasOthers := slices.ContainsFunc(named, func(c *column) bool { return c.history().changes > 0 && c.history().recurs() })
	hasOthers = hasOthers || slices.ContainsFunc(named, func(c *column) bool { return c.name() != "id" && c.words.Last() != "name" })
	sources := slices.DeleteFunc(named, func(c *column) bool { return c.namesMessage(hasOthers) })
	// A key of any name is a source if it acts like one, and tells apart rows that the others do not.
	for _, c := range unnamed {
		if len(sources) < maxSourceKeys && c.actsAsSource() && !c.followsFrom(sources) {
			sources = append(sources, c)
		}
	}
	return sources[:min(len(sources), maxSourceKeys)]
}

func (a *Analysis) mayBeSource(c *column) bool {
	if len(c.keys) == 0 || !c.kinds.has(kindNumber|kindText) || c.kinds.has(kindSwitch|kindComma) || c.isTimeKey() {
		return false
	}
	if c.words.Has(passing) && c.words.Last() != "device" || len(c.words.Quantities()) > 0 || c.words.IsPosition(nil) {
		return false
	}
	return all(c.cells, func(one cell) bool {
		text := one.text()
		isFraction := one.raw.IsNumber() && !one.isWhole()
		return !isFraction && len(text) <= maxKeyLength && !isLink(text) && !a.secrets[text] && !coordinatePair.MatchString(text)
	})
}

func (c *column) isNamedAsSource() bool {
	words := c.words
	if len(words) > 1 && (words.Last() == "number" || words.Last() == "no") {
		words = words[:len(words)-1]
	}
	holder := lastWords(c.holder())
	switch {
	case labelHolders[holder.String()]:
		return true
	case len(holder) > 0 && !holder.Has(sourceHolders):
		return false
	case sourceKeys[words.Last()]:
		return true
	}
	history := c.history()
	return weakSourceKeys[words.Last()] && history.changes > 0 && (!c.kinds.has(kindNumber) || history.recurs())
}

// history is how a column's value went from row to row on each topic.
type history struct {
	rows, distinct int
	// steps counts the pairs of successive rows. Of those, changes have different values, and rises a higher number in the second.
	steps, changes, rises int
}

// recurs reports whether values came again, more often than a redelivery explains.
func (h history) recurs() bool { return 4*h.distinct <= 3*h.rows }

func (c *column) history() history {
	if c.knownHistory != nil {
		return *c.knownHistory
	}
	var h history
	seen := map[[2]string]bool{}
	for i, now := range c.cells {
		h.rows++
		seen[[2]string{now.row.msg.Topic, now.text()}] = true
		if i == 0 || c.cells[i-1].row.msg.Topic != now.row.msg.Topic {
			continue
		}
		before := c.cells[i-1]
		h.steps++
		if now.text() != before.text() {
			h.changes++
		}
		if now.kind.has(kindNumber) && now.number > before.number {
			h.rises++
		}
	}
	h.distinct = len(seen)
	c.knownHistory = &h
	return h
}

// namesMessage reports whether an ID is that of the message, and not of a device. As an attribute, it would make a series for each.
func (c *column) namesMessage(hasOtherSources bool) bool {
	const uuidLength = 32
	h := c.history()
	isPlainID := c.name() == "id" || c.name() == "uid"
	switch {
	case !isPlainID || h.recurs():
		return false
	case len(c.cells[0].text()) >= uuidLength:
		return h.changes > 0 || hasOtherSources
	case c.table.parent != nil:
		// The elements of one list differ anyway. They name messages if no later list has one of them.
		return h.distinct == h.rows && c.cells[0].row.msg != c.cells[len(c.cells)-1].row.msg && h.steps > 1 && h.rises == h.steps
	case h.changes == 0:
		return false
	}
	topics := h.rows - h.steps
	return hasOtherSources || h.rises == h.changes || h.distinct > fewDevices*topics
}

// actsAsSource reports whether a few values take turns, as senders do on a shared topic or in a list. A state would last.
func (c *column) actsAsSource() bool {
	const largeID = 100_000
	h := c.history()
	isText := !c.kinds.has(kindNumber)
	noise := c.words.OfKey(nil, lexicon.Range{})
	switch {
	case c.words.NamesReading() || valueKeys[c.name()] || h.changes < 2 && c.table.parent == nil:
		return false
	case (isText || noise == lexicon.ID) && c.table.parent != nil && c.differsWithinLists():
		return h.recurs() || h.distinct < h.rows || c.cells[0].row.parent == c.cells[len(c.cells)-1].row.parent
	case 2*h.changes < h.steps:
		return false
	case !h.recurs():
		// Each of a few devices may have sent only once.
		isName := func(one cell) bool { return plainName.MatchString(one.text()) && !one.kind.has(kindHex) }
		return noise == "" && h.rows <= fewDevices && h.changes > 1 && all(c.cells, isName)
	case isText:
		return !c.kinds.has(kindHex) || c.explainsNumbers()
	case noise == lexicon.ID, all(c.cells, func(one cell) bool { return one.number >= largeID }):
		return true
	}
	// Few rows do not tell a source from a switch of 0 and 1.
	isSwitch := all(c.cells, func(one cell) bool { return one.number == 0 || one.number == 1 })
	return (3*h.distinct <= h.rows || 2*h.distinct <= h.rows && !isSwitch) && c.explainsNumbers()
}

// differsWithinLists reports whether some list has several elements, and none has a value twice.
func (c *column) differsWithinLists() bool {
	type key struct {
		list *row
		text string
	}
	seen := map[key]bool{}
	lists := map[*row]bool{}
	for _, one := range c.cells {
		seen[key{one.row.parent, one.text()}] = true
		lists[one.row.parent] = true
	}
	return len(seen) == len(c.cells) && len(lists) < len(c.cells)
}

// explainsNumbers reports whether some other number takes far smaller steps once the rows are parted by this column.
func (c *column) explainsNumbers() bool {
	const (
		farSmaller  = 4
		maxCompared = 16
	)
	isLeftOut := func(other *column) bool { return other == c || !other.kinds.has(kindNumeric) }
	numbers := slices.DeleteFunc(slices.Clone(c.table.columns), isLeftOut)
	return slices.ContainsFunc(numbers[:min(len(numbers), maxCompared)], func(other *column) bool {
		if other.history().recurs() && other.followsFrom([]*column{c}) {
			return false
		}
		whole := other.meanStep(nil)
		return whole > 0 && farSmaller*other.meanStep([]*column{c}) < whole
	})
}

func (c *column) meanStep(sources []*column) float64 {
	var sum, steps float64
	last := map[string]float64{}
	for _, one := range c.cells {
		key := seriesKey(one.row, sources)
		if before, exists := last[key]; exists {
			sum += math.Abs(one.number - before)
			steps++
		}
		last[key] = one.number
	}
	return sum / steps
}

// followsFrom reports whether rows that agree in some other columns always agree in this one.
func (c *column) followsFrom(others []*column) bool {
	known := map[string]string{}
	return all(c.cells, func(one cell) bool {
		key := seriesKey(one.row, others)
		before, exists := known[key]
		known[key] = one.text()
		return !exists || before == one.text()
	})
}

// seriesKey returns the same text for the rows of one topic that agree in some columns, and in the keys of their maps.
func seriesKey(r *row, columns []*column) string {
	parts := []string{r.msg.Topic}
	for _, c := range columns {
		parts = append(parts, c.at(r).text())
	}
	for ; r.parent != nil; r = r.parent {
		if r.table.isMap || r.table.needsIndex {
			parts = append(parts, r.key)
		}
	}
	return strings.Join(parts, "\x00")
}

// hasTwins reports whether two elements of one list agree in all of some columns.
func (t *table) hasTwins(columns []*column) bool {
	type key struct {
		list   *row
		series string
	}
	seen := map[key]bool{}
	for _, r := range t.rows {
		seen[key{r.parent, seriesKey(r, columns)}] = true
	}
	return len(seen) < len(t.rows)
}

// keepsItsLength reports whether the list is equally long in all messages of a topic.
func (t *table) keepsItsLength() bool {
	lengths := map[*row]int{}
	for _, r := range t.rows {
		lengths[r.parent]++
	}
	byPlace := map[string]int{}
	for list, length := range lengths {
		place := seriesKey(list, t.parent.sources)
		if cmp.Or(byPlace[place], length) != length {
			return false
		}
		byPlace[place] = length
	}
	return true
}

// isText reports whether all of a column's values are text in the payload.
func (c *column) isText() bool {
	return all(c.cells, func(one cell) bool { return one.raw.Kind() == value.Text || one.kind.has(kindNull) })
}

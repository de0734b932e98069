package infer

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
)

// maxNameLength leaves room for a namespace and a suffix within the 255 bytes of a metric's name.
const maxNameLength = 100

// name returns the metric's name below its namespace.
func (l *label) name() string {
	var parts []string
	for _, words := range l.unitless {
		if part := metricWord(words); part != "" {
			parts = append(parts, part)
		}
	}
	name := cmp.Or(strings.Join(parts, "."), "value")
	return strings.TrimLeft(name[max(0, len(name)-maxNameLength):], "._")
}

// metricWord joins words with only the characters that a metric's name may have.
func metricWord(words lexicon.Words) string {
	dropOthers := func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}
	ascii := strings.Map(dropOthers, norm.NFKD.String(words.String()))
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	word := strings.Join(strings.FieldsFunc(ascii, isBreak), "_")
	return word[:min(len(word), maxNameLength)]
}

type metricKind struct{ unit, itemType string }

// namer gives out metric names, so that a name has one unit and one type, and no two fields share a series.
// It compares names as Prometheus does, for which a point and an underscore are the same.
type namer struct {
	// kinds holds the unit and type of each name, and owners the field that feeds each series.
	kinds  map[string]metricKind
	owners map[string]string
}

func (n namer) name(owner *draft, r *reading) string {
	if r.itemType == typeAvailability {
		return "device.online"
	}
	namespace := owner.namespace() + "."
	short := namespace + r.label.name()
	long := namespace + cmp.Or(metricWord(lexicon.Split(strings.Join(owner.fixedLevels()[1:], " ")+" "+r.column.String())), "value")
	suffix := cmp.Or(metricWord(lexicon.UnitName(r.unit)), r.itemType, "reading")
	candidates := []string{short, long}
	if kind, isUsed := n.kinds[flat(short)]; isUsed && kind != (metricKind{r.unit, r.itemType}) {
		candidates = []string{short + "_" + suffix, long}
	}
	for _, name := range candidates {
		if n.take(name, owner, r) {
			return name
		}
	}
	for i := 2; ; i++ {
		if name := short + "_" + strconv.Itoa(i); n.take(name, owner, r) {
			return name
		}
	}
}

func flat(name string) string { return strings.ReplaceAll(name, ".", "_") }

func (n namer) take(name string, owner *draft, r *reading) bool {
	ownKind := metricKind{r.unit, r.itemType}
	series := fmt.Sprintf("%s %q %q %q", flat(name), owner.attributeKeys(), fmt.Sprint(r.label.attributes), r.tagText())
	ownField := owner.filter() + " " + r.column.String()
	kind, isUsed := n.kinds[flat(name)]
	if isUsed && kind != ownKind || cmp.Or(n.owners[series], ownField) != ownField || strings.HasSuffix(name, "."+otherTags) {
		return false
	}
	n.kinds[flat(name)] = ownKind
	n.owners[series] = ownField
	return true
}

// unique returns name, with a number after it if it is taken, and takes that.
func unique(name string, taken map[string]bool) string {
	result := name
	for n := 2; taken[result]; n++ {
		result = name + "_" + strconv.Itoa(n)
	}
	taken[result] = true
	return result
}

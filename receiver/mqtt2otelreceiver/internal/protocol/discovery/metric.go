package discovery

import (
	"cmp"
	_ "embed"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/otlptranslator"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	maxStemLength = 100
	maxUnitLength = 40
	// maxStates bounds the gauges that one value gives.
	maxStates = 256
)

// Metric is what a value is exported as.
type Metric struct {
	Name string
	Unit string `json:",omitzero"`
	Type Type
}

// Type is that of a metric. Its text is the suffix of a name whose usual type is another.
type Type string

// The types.
const (
	Gauge Type = "gauge"
	// Total only rises, but for resets. Sum may also fall.
	Total Type = "total"
	Sum   Type = "sum"
	State Type = "state"
)

var (
	totalType = series.TypeNamed("total")
	stateType = series.TypeNamed("state")
	infoType  = series.TypeNamed("info")
)

func (t Type) series() *series.Type {
	switch t {
	case Total, Sum:
		return totalType
	case State:
		return stateType
	}
	return series.Gauge
}

//go:embed classes.txt
var classesFile string

// usualMetrics has the unit and the type of each stem in classes.txt.
var usualMetrics = sync.OnceValue(func() map[string]Metric {
	usual := map[string]Metric{}
	for line := range strings.Lines(classesFile) {
		cells := strings.Fields(strings.ReplaceAll(line, "|", " "))
		if len(cells) == 0 || cells[0] == "#" {
			continue
		}
		cells = append(cells, string(Gauge))
		usual[cells[0]] = Metric{Unit: strings.TrimPrefix(cells[1], "-"), Type: Type(cells[2])}
	}
	return usual
})

// UsualType returns the type that a stem has unless a suffix says otherwise.
func UsualType(stem string) Type { return cmp.Or(usualMetrics()[stem].Type, Gauge) }

// NewMetric names a metric so that each name has one unit and one type, whatever else is announced.
// The stem's usual unit and the usual type have the bare name. Any other adds a suffix.
func NewMetric(family, stem, writtenUnit string, typ, usual Type) Metric {
	m := Metric{Name: family + "." + stem, Unit: strings.Clone(unit.Respell(value.Cut(writtenUnit, maxUnitLength))), Type: typ}
	if typ == State {
		m.Unit = ""
	} else if m.Unit != usualMetrics()[stem].Unit {
		m.Name += "." + unitSuffix(m.Unit)
	}
	if typ != usual {
		m.Name += "." + string(typ)
	}
	return m
}

var (
	notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]+`)
	// plainUnit matches the spellings that can be told from their suffix.
	plainUnit = regexp.MustCompile(`^([A-Za-z0-9]+([ /][A-Za-z0-9]+)*|%|\[deg[A-Z]\])$`)
	unitNamer = otlptranslator.UnitNamer{}
	// takenSuffixes stand for something else than a unit of that name.
	takenSuffixes = []string{noUnit, "per", string(Gauge), string(Total), string(Sum), string(State)}
)

const noUnit = "unitless"

// unitSuffix differs for each unit. It is Prometheus's own word for a known one, which Prometheus then does not add again.
func unitSuffix(spelling string) string {
	if spelling == "" {
		return noUnit
	}
	suffix := strings.Trim(notAlphanumeric.ReplaceAllString(strings.ReplaceAll(spelling, "/", " per "), "_"), "_")
	isKnown := unit.UCUM(spelling) != ""
	if isKnown {
		suffix = cmp.Or(unitNamer.Build(spelling), suffix)
	}
	// An unknown L/hour would have the words of L/h.
	isPlain := plainUnit.MatchString(spelling) && (isKnown || !strings.Contains(spelling, "/"))
	isTaken := func(word string) bool { return slices.Contains(takenSuffixes, word) }
	if isPlain && !slices.ContainsFunc(strings.Fields(spelling), isTaken) {
		return suffix
	}
	return strings.TrimPrefix(fmt.Sprintf("%s_%04x", suffix, uint16(crc32.ChecksumIEEE([]byte(spelling)))), "_")
}

// Stem makes the middle of a metric's name from a key or an ID. It is empty if that has no letter or digit in ASCII.
func Stem(text string) string {
	return strings.Trim(strings.ToLower(notAlphanumeric.ReplaceAllString(value.Cut(text, maxStemLength), "_")), "_")
}

// States returns the words that a metric of the type State can have. Of those that differ only in letter case, the first stays.
func States(words []string) []string {
	var states []string
	for _, word := range words {
		word = strings.TrimSpace(word)
		isListed := slices.ContainsFunc(states, func(state string) bool { return strings.EqualFold(state, word) })
		if word != "" && !isListed && len(states) < maxStates {
			states = append(states, strings.Clone(word))
		}
	}
	return states
}

// Package metricname keeps the metric names that come from messages apart in Prometheus.
//
// Prometheus's default translation keeps ASCII letters, digits and colons, joins the pieces with underscores, and appends the unit.
// So "Tank-Level" and "Tank Level" would become one series, and "温度" would make it refuse the whole request.
package metricname

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prometheus/otlptranslator"
)

// AttributeKey is the attribute that holds a name as it was written, where Prometheus could not tell it from another.
const AttributeKey = "mqtt.name"

// emptyPrefix is put before a name of which Prometheus would leave nothing.
const emptyPrefix = "metric."

// Metric is what Prometheus makes the name of a series from.
type Metric struct {
	Name, Unit string
	// IsCounter is true for a monotonic sum, whose name ends in _total.
	IsCounter bool
}

// Exported returns the name to export. It differs from the written one only if Prometheus would leave nothing of that.
func Exported(name string) string {
	if strings.ContainsFunc(name, isKept) {
		return name
	}
	return emptyPrefix + name
}

// Ambiguous returns the names that need the attribute among those of one message or birth, or nil if there are none.
func Ambiguous(metrics []Metric) map[string]bool {
	var ambiguous map[string]bool
	mark := func(name string) {
		if ambiguous == nil {
			ambiguous = map[string]bool{}
		}
		ambiguous[name] = true
	}
	owners := make(map[string]string, len(metrics))
	for _, m := range metrics {
		if isLossy(m.Name) {
			mark(m.Name)
			continue
		}
		for _, form := range m.forms() {
			owner, isTaken := owners[form]
			if !isTaken {
				owners[form] = m.Name
			} else if owner != m.Name {
				mark(owner)
				mark(m.Name)
			}
		}
	}
	return ambiguous
}

// maxSuffixWords is the most words that a unit adds to a name, as in kilowatt_hours_per_day.
const maxSuffixWords = 4

// Namesakes returns the names that some unit or type would make ambiguous, such as rx beside rx/total or rx/bytes.
// Two names are namesakes if, without the words that Prometheus moves to the end, one is the start of the other.
func Namesakes(metrics []Metric) map[string]bool {
	stems := make([][]string, len(metrics))
	counts := make(map[string]int, len(metrics))
	for i, m := range metrics {
		words := strings.FieldsFunc(m.Name, func(r rune) bool { return !isKept(r) })
		stems[i] = slices.DeleteFunc(words, func(word string) bool { return word == "total" || word == "ratio" })
		counts[strings.Join(stems[i], "_")]++
	}
	namesakes := map[string]bool{}
	for i, words := range stems {
		for length := max(len(words)-maxSuffixWords, 0); length < len(words); length++ {
			start := strings.Join(words[:length], "_")
			if counts[start] > 0 {
				counts[start]++
				namesakes[metrics[i].Name] = true
			}
		}
	}
	for i, words := range stems {
		if counts[strings.Join(words, "_")] > 1 {
			namesakes[metrics[i].Name] = true
		}
	}
	return namesakes
}

// isLossy reports whether Prometheus drops more than the punctuation of a name, or all of it.
func isLossy(name string) bool {
	return !strings.ContainsFunc(name, isKept) || strings.ContainsFunc(name, isLostLetter)
}

func isKept(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == ':'
}

func isLostLetter(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Letter, unicode.Mark, unicode.Number)
}

var translator = otlptranslator.NewMetricNamer("", otlptranslator.UnderscoreEscapingWithSuffixes)

// forms returns what Prometheus makes of a name that is not lossy, without and with its suffixes.
// The first shows names that differ only in punctuation, and the second such pairs as "power" in W and "power_watts".
func (m Metric) forms() [2]string {
	// The translator refuses only lossy names.
	bare, _ := translator.Build(otlptranslator.Metric{Name: m.Name})
	if m.Unit == "" && !m.IsCounter {
		return [2]string{bare, bare}
	}
	metric := otlptranslator.Metric{Name: m.Name, Unit: m.Unit, Type: otlptranslator.MetricTypeGauge}
	if m.IsCounter {
		metric.Type = otlptranslator.MetricTypeMonotonicCounter
	}
	full, _ := translator.Build(metric)
	return [2]string{bare, full}
}

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"
)

// A result is what one run measured.
type result struct {
	cpu     float64 // µs for each message
	memory  float64 // peak resident MiB
	atRest  float64 // the same before the first message
	rate    float64 // messages a second
	latency float64 // ms from publish to sink, 99th percentile
}

type results map[trial][]result

type comparison string

const (
	atLeast comparison = "at least"
	atMost  comparison = "at most"
	under   comparison = "under"
)

type target struct {
	comparison comparison
	limit      float64
}

func (t target) verdict(value float64) string {
	met := map[comparison]bool{atLeast: value >= t.limit, atMost: value <= t.limit, under: value < t.limit}
	if met[t.comparison] {
		return "met"
	}
	return "MISSED"
}

// print writes a table of the trials, then one of the rows.
func (rs results) print(out io.Writer, rows []row) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Trial\tCPU a message\tLeast to most\tMessages a second\tPeak memory\tAt rest")
	for _, t := range trialsOf(rows) {
		times := rs.sorted(t, cpu)
		fmt.Fprintf(w, "%s\t%.1f %s\t%.1f to %.1f\t%.0f\t%.1f %s\t%.1f\n", t, rs.median(t, cpu), cpu.unit,
			times[0], times[len(times)-1], rs.median(t, rate), rs.median(t, memory), memory.unit, rs.median(t, atRest))
	}
	fmt.Fprintln(w, "\nMeasure\tItems\tMedians\tResult\tTarget\tVerdict")
	for _, r := range rows {
		value := rs.median(r.trial, r.figure)
		medians := fmt.Sprintf("%.1f", value)
		if r.over != (trial{}) {
			divisor := rs.median(r.over, r.figure)
			medians += fmt.Sprintf(" / %.1f", divisor)
			value /= divisor
		}
		fmt.Fprintf(w, "%s\t%s\t%s %s\t%.2f\t%s %g\t%s\n", r.title, r.form(), medians, r.figure.unit,
			value, r.target.comparison, r.target.limit, r.target.verdict(value))
	}
	return w.Flush()
}

func (rs results) sorted(t trial, f figure) []float64 {
	var values []float64
	for _, r := range rs[t] {
		values = append(values, f.of(r))
	}
	slices.Sort(values)
	return values
}

func (rs results) median(t trial, f figure) float64 {
	values := rs.sorted(t, f)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// percentile99 is the least of the values that 99% of them do not exceed. It sorts them.
func percentile99(values []float64) float64 {
	slices.Sort(values)
	return values[int(math.Ceil(0.99*float64(len(values))))-1]
}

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
	cpu             float64 // µs for each message
	startCPU        float64 // seconds up to the first message
	atRest          float64 // peak resident MiB before the load
	peak            float64 // the same after it
	peakAfterRepeat float64 // the same after each held value was repeated once
	rate            float64 // messages a second
	latency         float64 // ms from publish to sink, 99th percentile
}

// A measure is one number of a result.
type measure struct {
	name, unit string
	decimals   int
	of         func(result) float64
}

var (
	cpu             = &measure{"CPU", "µs", 1, func(r result) float64 { return r.cpu }}
	startCPU        = &measure{"Start", "s", 2, func(r result) float64 { return r.startCPU }}
	atRest          = &measure{"At rest", "MiB", 0, func(r result) float64 { return r.atRest }}
	peak            = &measure{"Peak", "MiB", 0, func(r result) float64 { return r.peak }}
	peakAfterRepeat = &measure{"Peak after a repeat", "MiB", 0, func(r result) float64 { return r.peakAfterRepeat }}
	growth          = &measure{"Growth", "MiB", 1, func(r result) float64 { return r.peak - r.atRest }}
	rate            = &measure{"Rate", "a second", 0, func(r result) float64 { return r.rate }}
	latency         = &measure{"Latency", "ms", 1, func(r result) float64 { return r.latency }}
)

func (m *measure) format(value float64) string {
	return fmt.Sprintf("%.*f %s", m.decimals, value, m.unit)
}

type results map[trial][]result

// print writes a table of the trials, then one of the rows.
func (rs results) print(out io.Writer, rows []row) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Trial\tCPU a message\tPeak rate\tAt rest\tPeak memory\tCPU to start\tCPU a message, least to most")
	for _, t := range trialsOf(rows) {
		fmt.Fprintf(w, "%s\t", t)
		for _, m := range []*measure{cpu, rate, atRest, peak, startCPU} {
			fmt.Fprintf(w, "%s\t", m.format(rs.median(figure{t, m})))
		}
		times := rs.sorted(figure{t, cpu})
		fmt.Fprintf(w, "%.1f to %.1f\n", times[0], times[len(times)-1])
	}
	fmt.Fprintln(w, "\nMeasure\tMedians\tRatio")
	for _, r := range rows {
		value := rs.median(r.figure)
		fmt.Fprintf(w, "%s\t%s", r.title, r.figure.measure.format(value))
		if r.divides() {
			divisor := rs.median(r.over)
			fmt.Fprintf(w, " / %s\t%.2f\n", r.over.measure.format(divisor), value/divisor)
		} else {
			fmt.Fprintln(w, "\t")
		}
	}
	return w.Flush()
}

func (rs results) sorted(f figure) []float64 {
	var values []float64
	for _, r := range rs[f.trial] {
		values = append(values, f.measure.of(r))
	}
	slices.Sort(values)
	return values
}

func (rs results) median(f figure) float64 {
	values := rs.sorted(f)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// percentile99 is the least of the values that 99% of them do not exceed. It sorts them.
func percentile99(values []float64) float64 {
	slices.Sort(values)
	return values[int(math.Ceil(0.99*float64(len(values))))-1]
}

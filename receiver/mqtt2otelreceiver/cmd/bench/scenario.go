package main

import (
	"fmt"
	"slices"
	"strings"
)

// A subject is what subscribes: Telegraf, or the Collector with one form of the rule.
type subject string

const (
	telegraf subject = "telegraf"
	explicit subject = "explicit"
	flatten  subject = "flatten"
)

// A load is what the publisher sends, and how the Collector is set up to take it.
type load struct {
	name             string
	messages, topics int
	qos              byte
	// rate is in messages a second; 0 is as fast as they go.
	rate int
	// idleRules stand beside the one rule that matches.
	idleRules int
	// keepsState makes one item a total, and holds all.
	keepsState bool
}

var (
	qos0Load    = load{name: "qos0", messages: 100_000, topics: 1000}
	qos1Load    = load{name: "qos1", messages: 100_000, topics: 1000, qos: 1}
	pacedLoad   = load{name: "paced", messages: 100_000, topics: 1000, rate: 5000}
	latencyLoad = load{name: "latency", messages: 10_000, topics: 1000, qos: 1, rate: 1000}
	stateLoad   = load{name: "state", messages: 100_000, topics: 1000, keepsState: true}
	rulesLoad   = load{name: "rules", messages: 100_000, topics: 1000, idleRules: 999}
	topicsLoad  = load{name: "topics", messages: 1_000_000, topics: 100_000}
)

// A trial is one subject under one load. Rows that name the same trial share its runs.
type trial struct {
	load    load
	subject subject
}

func (t trial) String() string { return t.load.name + "-" + string(t.subject) }

// A figure is one number of a run.
type figure struct {
	unit string
	of   func(result) float64
}

var (
	cpu     = figure{"µs", func(r result) float64 { return r.cpu }}
	memory  = figure{"MiB", func(r result) float64 { return r.memory }}
	atRest  = figure{"MiB", func(r result) float64 { return r.atRest }}
	growth  = figure{"MiB", func(r result) float64 { return r.memory - r.atRest }}
	rate    = figure{"a second", func(r result) float64 { return r.rate }}
	latency = figure{"ms", func(r result) float64 { return r.latency }}
)

// A row holds a figure of one trial, divided by that of another if there is one, against a target.
type row struct {
	scenario, title string
	figure          figure
	trial, over     trial
	target          target
}

// rowsFor lists every comparison for one form of the rule.
func rowsFor(ours subject) []row {
	return []row{
		{"qos0", "CPU at QoS 0, Telegraf over ours", cpu, trial{qos0Load, telegraf}, trial{qos0Load, ours}, target{atLeast, 7}},
		{"qos1", "CPU at QoS 1, Telegraf over ours", cpu, trial{qos1Load, telegraf}, trial{qos1Load, ours}, target{atLeast, 6}},
		{"paced", "CPU at 5,000/s, Telegraf over ours", cpu, trial{pacedLoad, telegraf}, trial{pacedLoad, ours}, target{atLeast, 4}},
		{"state", "CPU with a total and holds, Telegraf without over ours", cpu, trial{qos0Load, telegraf}, trial{stateLoad, ours}, target{atLeast, 4}},
		{"memory", "Memory above rest at QoS 0, ours over Telegraf", growth, trial{qos0Load, ours}, trial{qos0Load, telegraf}, target{atMost, 1}},
		{"memory", "Memory above rest at QoS 1, ours over Telegraf", growth, trial{qos1Load, ours}, trial{qos1Load, telegraf}, target{atMost, 1}},
		{"latency", "Publish to sink at 1,000/s, 99th percentile", latency, trial{latencyLoad, ours}, trial{}, target{under, 10}},
		{"rules", "CPU, 1,000 rules over 1", cpu, trial{rulesLoad, ours}, trial{qos0Load, ours}, target{atMost, 1.2}},
		{"rules", "Peak memory, 1,000 rules over 1", memory, trial{rulesLoad, ours}, trial{qos0Load, ours}, target{atMost, 1.3}},
		{"topics", "CPU, 100,000 topics over 1,000", cpu, trial{topicsLoad, ours}, trial{qos0Load, ours}, target{atMost, 1.2}},
	}
}

// form is the form of the rule that the row is about.
func (r row) form() subject {
	if r.trial.subject == telegraf {
		return r.over.subject
	}
	return r.trial.subject
}

func scenarioNames() []string {
	var names []string
	for _, r := range rowsFor(explicit) {
		names = append(names, r.scenario)
	}
	return slices.Compact(names)
}

// selectRows takes the values of -scenarios and -items.
func selectRows(scenarios, items string) ([]row, error) {
	chosen, err := choose("-scenarios", scenarios, scenarioNames())
	if err != nil {
		return nil, err
	}
	forms, err := choose("-items", items, []string{string(explicit), string(flatten)})
	if err != nil {
		return nil, err
	}
	var rows []row
	for i, r := range rowsFor(explicit) {
		if slices.Contains(chosen, r.scenario) {
			for _, form := range forms {
				rows = append(rows, rowsFor(subject(form))[i])
			}
		}
	}
	return rows, nil
}

func choose(flagName, list string, known []string) ([]string, error) {
	names := strings.Split(strings.ReplaceAll(list, " ", ""), ",")
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: %q is not one of %s", flagName, name, strings.Join(known, ", "))
		}
	}
	return names, nil
}

// trialsOf lists each trial that the rows need, once.
func trialsOf(rows []row) []trial {
	var trials []trial
	for _, r := range rows {
		for _, t := range []trial{r.trial, r.over} {
			if t != (trial{}) && !slices.Contains(trials, t) {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

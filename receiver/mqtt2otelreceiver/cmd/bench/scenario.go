package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A subject is the program that subscribes.
type subject string

const (
	telegraf subject = "telegraf"
	ours     subject = "ours"
	// baseline is another build of the Collector.
	baseline subject = "baseline"
)

// A ruleSet is the form of the Collector's rules.
type ruleSet int

const (
	// tenItems is one rule with an item for each number.
	tenItems ruleSet = iota //nolint:unused // It is the default of a scenario.
	// flattened is one rule with one flatten item.
	flattened
	// withState is tenItems with one item as a total, and all of them held.
	withState
	// repeated is tenItems with all of them held, and repeated soon.
	repeated
	// ownFilters is many rules of one item, each with a filter of its own. One of them matches.
	ownFilters
	// oneFilter is many rules of one item on the same filter, each with a where that picks one device.
	oneFilter
)

// A load is what the publisher sends, and how the Collector and the sink are set up to take it.
type load struct {
	name             string
	messages, topics int
	qos              byte
	// rate is in messages a second; 0 is as fast as they go.
	rate int
	// sinkDelay is how long the sink takes to answer.
	sinkDelay time.Duration
	// noDelay turns Nagle's algorithm off in the broker.
	noDelay bool

	rules ruleSet
	// ruleCount is for ownFilters and oneFilter.
	ruleCount int
	// inFile puts the rules in a rule file.
	inFile bool
	// hasStorage has the Collector keep its state in file_storage.
	hasStorage bool
}

// pointsPerMessage is how many of the payload's numbers the rules read, from the first on.
func (l load) pointsPerMessage() int {
	if l.ruleCount > 0 {
		return 1
	}
	return len(fields)
}

var (
	qos0Load    = load{name: "qos0", messages: 100_000, topics: 1000}
	qos1Load    = load{name: "qos1", messages: 100_000, topics: 1000, qos: 1}
	pacedLoad   = load{name: "paced", messages: 40_000, topics: 1000, rate: 5000}
	slowLoad    = load{name: "slow", messages: 100_000, topics: 1000, qos: 1, sinkDelay: 5 * time.Millisecond}
	latencyLoad = load{name: "latency", messages: 5000, topics: 1000, qos: 1, rate: 1000, noDelay: true}
	fewLoad     = load{name: "filter1000", messages: 20_000, topics: 1000, rules: oneFilter, ruleCount: 1000}
	manyLoad    = load{name: "filter10000", messages: 20_000, topics: 1000, rules: oneFilter, ruleCount: 10_000}
	inlineLoad  = load{name: "inline", messages: 1000, topics: 1000, rules: ownFilters, ruleCount: 10_000}
	fileLoad    = load{name: "file", messages: 1000, topics: 1000, rules: ownFilters, ruleCount: 10_000, inFile: true}
	repeatLoad  = load{name: "repeat", messages: 100_000, topics: 100_000, rules: repeated}
	flattenLoad = load{name: "flatten", messages: 100_000, topics: 1000, rules: flattened}
	stateLoad   = load{name: "state", messages: 100_000, topics: 1000, rules: withState}
	stored0Load = load{name: "stored0", messages: 100_000, topics: 1000, rules: withState, hasStorage: true}
	stored1Load = load{name: "stored1", messages: 100_000, topics: 1000, qos: 1, rules: withState, hasStorage: true}
	topicsLoad  = load{name: "topics", messages: 1_000_000, topics: 100_000}
)

// A trial is one subject under one load. Rows that name the same trial share its runs.
type trial struct {
	load    load
	subject subject
}

func (t trial) String() string { return t.load.name + "-" + string(t.subject) }

// A figure is one number of a trial, the median of its runs.
type figure struct {
	trial   trial
	measure *measure
}

// A row shows a figure, divided by another if there is one.
type row struct {
	title        string
	figure, over figure
}

// A scenario is a group of rows that is asked for by name.
type scenario struct {
	name string
	rows []row
	// isExtra leaves it out of a plain run.
	isExtra bool
}

var scenarios = []scenario{
	{name: "qos0", rows: besidePeers("QoS 0", qos0Load)},
	{name: "qos1", rows: besidePeers("QoS 1", qos1Load)},
	{name: "paced", rows: besidePeers("5,000 a second", pacedLoad)},
	{name: "storage", rows: []row{
		compare("CPU at QoS 0, Telegraf over ours with state in storage", cpu, trial{qos0Load, telegraf}, trial{stored0Load, ours}),
		compare("CPU at QoS 1, Telegraf over ours with state in storage", cpu, trial{qos1Load, telegraf}, trial{stored1Load, ours}),
	}},
	{name: "slow", rows: []row{
		compare("Rate at QoS 1 with a backend of 5 ms, ours over the baseline", rate, trial{slowLoad, ours}, trial{slowLoad, baseline}),
	}},
	{name: "latency", rows: []row{
		{title: "Publish to backend at 1,000 a second, 99th percentile", figure: figure{trial{latencyLoad, ours}, latency}},
	}},
	{name: "filter", rows: []row{
		compare("CPU with 10,000 rules on one filter over 1,000", cpu, trial{manyLoad, ours}, trial{fewLoad, ours}),
	}},
	{name: "start", rows: []row{
		compare("Start with 10,000 inline rules, ours over the baseline", startCPU, trial{inlineLoad, ours}, trial{inlineLoad, baseline}),
		compare("The same from a rule file, over the baseline's inline", startCPU, trial{fileLoad, ours}, trial{inlineLoad, baseline}),
	}},
	{name: "repeat", rows: []row{{
		title:  "Peak memory after a repeat of 1,000,000 values over that before",
		figure: figure{trial{repeatLoad, ours}, peakAfterRepeat},
		over:   figure{trial{repeatLoad, ours}, peak},
	}}},
	{name: "flatten", isExtra: true, rows: []row{
		compare("CPU with flatten over ten items", cpu, trial{flattenLoad, ours}, trial{qos0Load, ours}),
	}},
	{name: "state", isExtra: true, rows: []row{
		compare("CPU with a total and holds over plain gauges", cpu, trial{stateLoad, ours}, trial{qos0Load, ours}),
	}},
	{name: "topics", isExtra: true, rows: []row{
		compare("CPU with 100,000 topics over 1,000", cpu, trial{topicsLoad, ours}, trial{qos0Load, ours}),
	}},
}

func compare(title string, m *measure, t, over trial) row {
	return row{title: title, figure: figure{t, m}, over: figure{over, m}}
}

func besidePeers(name string, l load) []row {
	return []row{
		compare("CPU at "+name+", Telegraf over ours", cpu, trial{l, telegraf}, trial{l, ours}),
		compare("CPU at "+name+", ours over the baseline", cpu, trial{l, ours}, trial{l, baseline}),
		compare("Growth in memory at "+name+", ours over Telegraf", growth, trial{l, ours}, trial{l, telegraf}),
	}
}

func scenarioNames(withExtras bool) (names []string) {
	for _, s := range scenarios {
		if withExtras || !s.isExtra {
			names = append(names, s.name)
		}
	}
	return names
}

// selectRows takes the value of -scenarios. A row that needs an absent subject keeps only our own figure, unless another row has that.
func selectRows(list string, absent []subject) ([]row, error) {
	var rows []row
	for name := range strings.SplitSeq(strings.ReplaceAll(list, " ", ""), ",") {
		at := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if at < 0 {
			return nil, fmt.Errorf("-scenarios: %q is not one of %s", name, strings.Join(scenarioNames(true), ", "))
		}
		for _, r := range scenarios[at].rows {
			r = r.without(absent)
			isShown := slices.ContainsFunc(rows, func(other row) bool { return r.figure == other.figure || r.figure == other.over })
			if r.divides() || !isShown {
				rows = append(rows, r)
			}
		}
	}
	return rows, nil
}

func (r row) divides() bool { return r.over != figure{} }

func (r row) without(absent []subject) row {
	left := r.figure
	switch {
	case slices.Contains(absent, r.figure.trial.subject):
		left = r.over
	case !slices.Contains(absent, r.over.trial.subject):
		return r
	}
	return row{title: fmt.Sprintf("%s of %s", left.measure.name, left.trial), figure: left}
}

// trialsOf lists each trial that the rows need, once.
func trialsOf(rows []row) []trial {
	var trials []trial
	for _, r := range rows {
		for _, t := range []trial{r.figure.trial, r.over.trial} {
			if t != (trial{}) && !slices.Contains(trials, t) {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

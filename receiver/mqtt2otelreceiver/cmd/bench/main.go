// Command bench compares the Collector with Telegraf, with another build, and with itself under other loads.
// It needs Linux and mosquitto, and uses loopback only. `make bench` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

type options struct {
	collector, baseline, telegraf string
	example                       string
	scenarios                     string
	runs                          int
	scale                         float64
	keep                          string
	profile                       bool
}

func main() {
	var o options
	flag.StringVar(&o.collector, "collector", "bin/otelcol-mqtt", "the Collector's `binary`")
	flag.StringVar(&o.telegraf, "telegraf", "bin/tools/telegraf", "Telegraf's `binary`; if empty, it is left out")
	flag.StringVar(&o.baseline, "baseline", "", "the `binary` of another build of the Collector, to compare with")
	flag.StringVar(&o.example, "example", "examples/tasmota.yaml", "the config `file` whose otlp_grpc exporter the trials use")
	flag.StringVar(&o.scenarios, "scenarios", strings.Join(scenarioNames(false), ","),
		"the scenarios to run, of "+strings.Join(scenarioNames(true), ", "))
	flag.IntVar(&o.runs, "runs", 3, "runs of each trial")
	flag.Float64Var(&o.scale, "scale", 1, "the share of each trial's messages to send; under 1 only to try the harness")
	flag.StringVar(&o.keep, "keep", "", "keep each run's config and log in this `folder`")
	flag.BoolVar(&o.profile, "profile", false, "write cpu.pprof for each run; needs -keep, and a Collector with the pprof extension")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) check() error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case o.collector == "":
		return errors.New("-collector must name a binary")
	case o.runs < 1:
		return errors.New("-runs must be at least 1")
	case !(o.scale >= 0.01 && o.scale <= 1):
		return errors.New("-scale must be from 0.01 to 1")
	case o.profile && o.keep == "":
		return errors.New("-profile needs -keep")
	}
	return nil
}

func (o options) programs() map[subject]string {
	return map[subject]string{ours: o.collector, baseline: o.baseline, telegraf: o.telegraf}
}

func (o options) absent() (subjects []subject) {
	for s, program := range o.programs() {
		if program == "" {
			subjects = append(subjects, s)
		}
	}
	return subjects
}

func run(ctx context.Context, o options) error {
	if err := o.check(); err != nil {
		return err
	}
	rows, err := selectRows(o.scenarios, o.absent())
	if err != nil {
		return err
	}
	trials := trialsOf(rows)
	measured := results{}
	for round := 1; round <= o.runs; round++ {
		for _, t := range trials {
			var r result
			err := inScope(func(s *scope) { r = runTrial(ctx, s, o, t, round) })
			if err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
			fmt.Fprintf(os.Stderr, "%d/%d %-24s %7.1f µs %7.0f/s %4.0f to %4.0f MiB, start %.2f s\n",
				round, o.runs, t, r.cpu, r.rate, r.atRest, r.peak, r.startCPU)
			measured[t] = append(measured[t], r)
		}
		// No trial always runs first, so a drift in the machine's speed favours none.
		slices.Reverse(trials)
	}
	fmt.Printf("\nEvery point arrived. Medians of %d runs, with %g%% of the messages.\n\n", o.runs, o.scale*100)
	return measured.print(os.Stdout, rows)
}

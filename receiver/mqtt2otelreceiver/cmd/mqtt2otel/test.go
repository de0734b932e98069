package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/ruletest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

func newTestCommand() *cobra.Command {
	var update bool
	cmd := &cobra.Command{
		Use:   "test [--update] FILE...",
		Short: "Check that rules give what their test cases expect",
		Long: `Runs each case of the test files on a fresh engine, with no broker.
The exit status is 1 if a case differs from what it expects. A test file looks like this:

  config: config.yaml          # or rule_files; relative to this file
  tests:
    - name: a plug reports its power
      messages:
        - {topic: tele/kiln/SENSOR, payload: {ENERGY: {Power: 40}}}
      expect:                  # any of points, logs, spans and failures
        points: [{name: plug.power, value: 40, unit: W, attributes: {device: kiln}}]`,
		Example:               "  mqtt2otel test examples/tests/*.yaml",
		Args:                  cobra.MinimumNArgs(1),
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, paths []string) error { return runTests(cmd, paths, update) },
	}
	cmd.Flags().BoolVar(&update, "update", false, "write what the rules give into each case that differs or has no expect")
	return cmd
}

func runTests(cmd *cobra.Command, paths []string, update bool) error {
	runner := ruletest.Runner{
		Report: printable{cmd.OutOrStdout()},
		Update: update,
		Load: func(source ruletest.Source) ([]explain.Receiver, error) {
			return loadReceivers(cmd.Context(), configURIs(source), warningLogger(cmd.ErrOrStderr()))
		},
	}
	broken := 0
	for _, path := range paths {
		if err := runner.Run(path); err != nil {
			cmd.PrintErrln("Error:", safelog.Error(err))
			broken++
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed", runner.Passed, runner.Failed)
	if update {
		summary += fmt.Sprintf(", %d updated", runner.Updated)
	}
	if broken > 0 {
		summary += ", " + explain.Count(broken, "file") + " with an error"
	}
	fmt.Fprintln(runner.Report, summary)
	if runner.Failed+broken > 0 {
		return errRulesFailed
	}
	return nil
}

// configURIs gives rule files a receiver with the default settings.
func configURIs(source ruletest.Source) []string {
	if len(source.Configs) > 0 {
		return source.Configs
	}
	paths, _ := json.Marshal(source.RuleFiles) // Text always marshals.
	return []string{"yaml:receivers::mqtt2otel::rule_files: " + strings.ReplaceAll(string(paths), "$", "$$")}
}

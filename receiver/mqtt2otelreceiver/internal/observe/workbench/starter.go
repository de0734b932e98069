package workbench

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// inferRules returns the rules that suggest would infer from one message. The analysis says what they leave out.
func inferRules(msg message.Message, running *program.Program) ([]*infer.Rule, *infer.Analysis, error) {
	var capture infer.Capture
	capture.Add(msg)
	analysis, err := capture.Analyze(infer.Settings{Existing: []*program.Program{running}})
	if err != nil {
		return nil, nil, err
	}
	rules, err := analysis.Rules(analysis.Samples)
	return rules, analysis, err
}

// starter returns a rule file for a message that no rule reads: rules for its readings, or else one that logs it.
func starter(msg message.Message, running *program.Program) (string, error) {
	rules, analysis, err := inferRules(msg, running)
	if err != nil {
		return "", err
	}
	keys := infer.Keys(rules)
	if len(rules) == 0 {
		keys = configyaml.NewKeys()
		keys.Set("logs", []config.LogRule{logRule(msg.Topic)})
	}
	var footer string
	if len(analysis.LeftOut) > 0 {
		footer = "Left out of the metrics:\n" + analysis.LeftOut.String()
	}
	return keys.RenderRuleFile("", footer)
}

func logRule(topic string) config.LogRule {
	levels := strings.Split(topic, "/")
	name := cmp.Or(nameOf(levels[0]), "devices")
	for i, level := range levels {
		// A pattern would read braces as a capture.
		if strings.ContainsAny(level, "{}") {
			levels[i] = "+"
		}
	}
	return config.LogRule{Rule: config.Rule{Name: name, Topics: []config.Topic{{Filter: config.Text(strings.Join(levels, "/"))}}}}
}

// itemFor returns an item that reads one key.
func itemFor(key explain.Key) config.Item {
	var names []string
	var path strings.Builder
	for _, step := range key {
		names = append(names, cmp.Or(nameOf(explain.Key{step}.String()), "value"))
		if step.IsIndex {
			fmt.Fprintf(&path, "[%d]", step.Index)
		} else {
			fmt.Fprintf(&path, "[%q]", step.Key)
		}
	}
	name := value.Cut(strings.Join(names, "."), program.MaxNameLength)
	return config.Item{Shape: config.Shape{Name: name, Value: config.Expression("data" + path.String())}}
}

// notInName matches what cannot stand in one part of a metric's name.
var notInName = regexp.MustCompile(`[^\pL\pN]+`)

func nameOf(text string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "_"), "_")
}

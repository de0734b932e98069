package workbench

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/statuspage"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// maxTableRows is the most messages that a draft brings for its tables.
const maxTableRows = 10

// draftAnswer is what the editor starts from. Its messages are as in a message file.
type draftAnswer struct {
	Rules    string            `json:"rules"`
	Messages []json.RawMessage `json:"messages"`
	Note     string            `json:"note"`
}

// draft gives a topic's last message with the rules that read it, or with a rule to start from.
func (s *server) draft(r *http.Request) (draftAnswer, error) {
	var answer draftAnswer
	t, found := s.findTopic(r.URL.Query().Get("topic"))
	if !found {
		return answer, refuse(http.StatusNotFound, "No message of that topic is kept. Try again after its next one.")
	}
	release, err := s.takeTurn(r.Context())
	if err != nil {
		return answer, err
	}
	defer release()
	answer.Rules, answer.Note, err = draftRules(&t, newReaders(s.Rules()))
	if err != nil {
		return answer, err
	}
	if !t.IsWhole() {
		answer.Note = "The payload is too large to be kept whole, so paste the rest. " + answer.Note
	}
	for _, msg := range slices.Concat(s.tableRows(t.Topic), s.births(t.Topic), []message.Message{t.Message}) {
		var line bytes.Buffer
		if err := messages.Write(&line, msg); err != nil {
			return answer, err
		}
		answer.Messages = append(answer.Messages, line.Bytes())
	}
	return answer, nil
}

// findTopic also takes a topic as the status view shows it, which may be cut or have escapes.
func (s *server) findTopic(name string) (recent.Topic, bool) {
	t, found := s.Recent.Topic(name)
	if found {
		return t, true
	}
	isMeant := statuspage.ShownAs(name)
	for other := range s.Recent.Topics() {
		if isMeant(other.Topic) {
			return s.Recent.Topic(other.Topic)
		}
	}
	return t, false
}

func draftRules(t *recent.Topic, readers *readers) (rules, note string, err error) {
	var written []*program.Rule
	var announced []string
	for _, index := range readers.of(t.Topic) {
		if rule := readers.Program.Rules[index]; rule.IsStandalone() {
			announced = append(announced, rule.Name)
		} else {
			written = append(written, rule)
		}
	}
	file := program.Source(written)
	if len(file.Metrics)+len(file.Logs)+len(file.Traces) == 0 {
		note = "No rule reads this topic, so here is one to start from. Check its names and units."
		if len(announced) > 0 {
			note = "Discovery (" + announced[0] + ") reads this topic, and needs no rule. This one would add to it."
		}
		rules, err = starter(t.Message, readers.Program)
		return rules, note, err
	}
	makesMetrics := readers.anyOf(t.Topic, func(rule *program.Rule) bool { return rule.Signal == pipeline.SignalMetrics })
	if !makesMetrics && len(readers.unread(t)) > 0 {
		inferred, _, err := inferRules(t.Message, readers.Program)
		if err != nil {
			return "", "", err
		}
		file.Metrics = infer.MetricRules(inferred)
	}
	rules, err = configyaml.RenderRuleFile(file)
	return rules, "This is a copy of what is running. Nothing is saved: copy the rules to your own file when they are right.", err
}

// tableRows returns the kept messages that give a row to a table of the topic's rules, with one of the topic's levels as its key.
func (s *server) tableRows(name string) (kept []message.Message) {
	readers := newReaders(s.Rules())
	var rules []*program.Rule
	for _, index := range readers.of(name) {
		rules = append(rules, readers.Program.Rules[index])
	}
	levels := strings.Split(name, "/")
	tables := program.Source(rules).Tables
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		pattern, err := topic.ParsePattern(string(tables[table].Topic))
		key, hasKey := pattern.Capture(string(tables[table].Key))
		if err != nil || !hasKey {
			continue // It is a table from a file.
		}
		s.eachTopic(pattern.Filter, func(row recent.Summary) {
			if row.Topic == name || len(kept) == maxTableRows || !slices.Contains(levels, key.In(row.Topic)) {
				return
			}
			if t, found := s.Recent.Topic(row.Topic); found && t.IsWhole() {
				kept = append(kept, t.Message)
			}
		})
	}
	return kept
}

// births returns those that Sparkplug data on a topic needs before it, as far as they are kept.
func (s *server) births(name string) (kept []message.Message) {
	levels := strings.Split(name, "/")
	if levels[0] != sparkplug.Namespace || len(levels) < 4 {
		return nil
	}
	node := strings.Join([]string{levels[0], levels[1], "NBIRTH", levels[3]}, "/")
	device := strings.Join(slices.Concat(levels[:2], []string{"DBIRTH"}, levels[3:]), "/")
	for _, birth := range []string{node, device} {
		if t, found := s.Recent.Topic(birth); found && birth != name && t.IsWhole() {
			kept = append(kept, t.Message)
		}
	}
	return kept
}

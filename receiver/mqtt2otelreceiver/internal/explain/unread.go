package explain

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxUnread is the most keys that Unread lists.
	maxUnread = 100
	// unreadWork is what each rule may spend for Unread, which is under a tenth of a second.
	unreadWork = 16 << 20
)

// Key is the path to a value in a payload.
type Key []value.Step

// String joins the steps with points, as in ENERGY.Power.
func (k Key) String() string {
	names := make([]string, len(k))
	for i, step := range k {
		names[i] = step.Key
		if step.IsIndex {
			names[i] = strconv.Itoa(step.Index)
		}
	}
	return strings.Join(names, ".")
}

// Unread lists the keys of a message that hold a number, and that no rule reads. It runs the topic's rules on a state of its own.
// It lists none where it cannot be sure: if a rule takes the payload whole or in records, fails as a whole, or runs past the deadline.
// It does not ask the protocols.
func Unread(p *program.Program, msg message.Message, deadline time.Time) []Key {
	subset := p.Subset(msg.Topic)
	takesWhole := func(r *program.Rule) bool { return r.Encoded != nil || r.Feed != nil || p.Decoders[r.Decoder].Splits() }
	if slices.ContainsFunc(subset.Rules, takesWhole) {
		return nil
	}
	// A rule that ignores retained messages still reads the keys of the next one.
	msg.Retained = false
	paths, isSure := pathsRead(subset, &msg, deadline)
	if !isSure {
		return nil
	}
	payload, document := firstDocument(subset, &msg)
	if !document.IsContainer() {
		return nil
	}
	walk := unreadWalk{decoder: payload.Decoder}
	walk.visit(payload.NodeOf(document), paths)
	return walk.found
}

func pathsRead(p *program.Program, msg *message.Message, deadline time.Time) (paths [][]value.Step, isSure bool) {
	if len(p.Rules) == 0 {
		return nil, true
	}
	isSure = true
	var w *worker.Worker
	w = worker.New(p, state.New(p.Limits, p.Delta), worker.Settings{Explain: func(step worker.Step) {
		failedAsWhole := step.Failure != nil && step.Skip == outcome.NotSkipped && step.Item == ""
		if failedAsWhole || time.Now().After(deadline) {
			isSure = false
			w.LimitWork(0)
		}
	}})
	var reads expr.Reads
	w.CollectReads(&reads)
	w.LimitWork(unreadWork)
	w.Process(msg)
	return reads.Paths, isSure
}

// firstDocument decodes the payload as the first rule does that finds keys in it, or else as JSON.
func firstDocument(p *program.Program, msg *message.Message) (*decode.Payload, value.Value) {
	var decoders []*decode.Decoder
	for _, r := range p.Rules {
		if !slices.Contains(decoders, p.Decoders[r.Decoder]) {
			decoders = append(decoders, p.Decoders[r.Decoder])
		}
	}
	settings := decode.Settings{MaxDepth: p.Limits.PayloadDepth, MaxSize: p.Limits.PayloadSize}
	if json, err := decode.New(config.Decode{Format: "json"}, settings); err == nil {
		decoders = append(decoders, json)
	}
	budget := &value.Budget{}
	budget.SetLimit(unreadWork)
	for _, decoder := range decoders {
		payload := &decode.Payload{Decoder: decoder, Budget: budget}
		payload.Reset(msg)
		if document, err := payload.Get(nil); err == nil && document.IsContainer() {
			return payload, document
		}
	}
	return nil, value.Value{}
}

type unreadWalk struct {
	decoder *decode.Decoder
	at      Key
	found   []Key
}

// visit looks below a node. paths has what is left of those that lead to it.
func (w *unreadWalk) visit(node value.Node, paths [][]value.Step) {
	if !node.IsContainer() {
		if len(paths) == 0 && w.isNumber(node.Value) {
			w.found = append(w.found, slices.Clone(w.at))
		}
		return
	}
	below, isRead := w.byFirstStep(node, paths)
	if isRead {
		return
	}
	index := 0
	for key, member := range node.DistinctMembers() {
		if len(w.found) == maxUnread {
			return
		}
		step := value.Step{Key: key}
		if node.Kind() == value.List {
			step = value.Step{Index: index, IsIndex: true}
		}
		w.at = append(w.at, step)
		w.visit(member, below[step])
		w.at = w.at[:len(w.at)-1]
		index++
	}
}

// byFirstStep sorts paths by the member of a container that each leads to. isRead is true if one ends at the container itself.
func (w *unreadWalk) byFirstStep(node value.Node, paths [][]value.Step) (below map[value.Step][][]value.Step, isRead bool) {
	if len(paths) == 0 {
		return nil, false
	}
	below = map[value.Step][][]value.Step{}
	length := node.Count()
	for _, path := range paths {
		// In XML, a lone element is its own [0].
		if len(path) > 0 && path[0].IsIndex && node.Kind() == value.Map && w.decoder.Dialect() == value.Markup {
			path = path[1:]
		}
		if len(path) == 0 {
			return nil, true
		}
		step := path[0]
		if index, found := step.IndexIn(length); found && node.Kind() == value.List {
			step = value.Step{Index: index, IsIndex: true}
		}
		below[step] = append(below[step], path[1:])
	}
	return below, false
}

// isNumber is also true for digits in a format that has only text.
func (w *unreadWalk) isNumber(v value.Value) bool {
	if v.Kind() == value.Text && w.decoder.Untyped() {
		_, isNumber := value.Separators{}.Digits(v.String())
		return isNumber
	}
	return v.IsNumber()
}

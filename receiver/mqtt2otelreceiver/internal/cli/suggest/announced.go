package suggest

import (
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homie"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// announcements runs discovery on the messages, as the receiver would, to learn which topics need no rule.
type announcements struct {
	keys                 config.Discovery
	program              *program.Program
	worker               *worker.Worker
	homeAssistant, homie *discovery.Catalog
}

func newAnnouncements(prefix string) (*announcements, error) {
	rules := config.Default()
	rules.Discovery = config.Discovery{HomeAssistant: &config.ProtocolKeys{}, Homie: &config.ProtocolKeys{}}
	if prefix != homeassistant.Protocol.DefaultPrefix {
		rules.Discovery.HomeAssistant.Prefix = config.Text(prefix)
	}
	compiled, err := builtin.Compile(rules, program.Settings{})
	if err != nil {
		return nil, err
	}
	known := state.New(compiled.Limits, compiled.Delta)
	a := &announcements{keys: rules.Discovery, program: compiled, worker: worker.New(compiled, known, worker.Settings{})}
	a.homeAssistant = known.Catalogs[homeassistant.Protocol.Name].(*discovery.Catalog)
	a.homie = known.Catalogs[homie.Protocol.Name].(*discovery.Catalog)
	return a, nil
}

// add reports whether the message is an announcement for Home Assistant, which holds no reading.
func (a *announcements) add(msg *message.Message) bool {
	if !a.program.IsAnnouncement(msg.Topic) {
		return false
	}
	a.worker.Process(msg)
	a.worker.Flush()
	return strings.HasSuffix(msg.Topic, "/config")
}

// covers reports whether an announced entity reads a topic.
func (a *announcements) covers(t *traffic.Topic) bool {
	return a.homeAssistant.Reads(t.Name) || a.homie.Reads(t.Name)
}

// found returns the keys of the protocols by which something is announced.
func (a *announcements) found() config.Discovery {
	var found config.Discovery
	if !a.homeAssistant.IsEmpty() {
		found.HomeAssistant = a.keys.HomeAssistant
	}
	if !a.homie.IsEmpty() {
		found.Homie = a.keys.Homie
	}
	return found
}

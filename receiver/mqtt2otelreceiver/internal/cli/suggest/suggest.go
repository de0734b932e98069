// Package suggest writes a Collector config, or a rule file, for the devices whose messages it is shown.
//
// It runs the protocols, the profiles and the user's config on a capture, and has package infer write rules for the rest.
package suggest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

var errNoMessages = errors.New("found no messages, and so no readings")

const listenLonger = "Some devices report only every five minutes, so listen for longer, as with --duration 6m."

// Settings configure a Suggester.
type Settings struct {
	// DiscoveryPrefix is that of Home Assistant's discovery topics.
	DiscoveryPrefix string
	// All also keeps positions, IDs and settings, but never commands or secrets.
	All bool
	// Connection holds the keys that say how the receiver reaches the broker.
	Connection configyaml.Keys
	// Existing has the rules of each receiver in the user's config. With any, the result is a rule file for what they do not read.
	Existing []*program.Program
	// TimeZone is the name of this machine's zone, if known. It is offered for the times that fit it.
	TimeZone string
}

// Suggester takes messages, and then writes a config once.
type Suggester struct {
	settings Settings
	capture  infer.Capture
}

// Suggestion is a config or a rule file, and what its user should know beside it.
type Suggestion struct {
	YAML     []byte
	Summary  string
	Warnings []string
}

// New returns a Suggester that has seen nothing.
func New(set Settings) *Suggester { return &Suggester{settings: set} }

// Add takes note of a message, and keeps no reference to it.
func (s *Suggester) Add(msg message.Message) { s.capture.Add(msg) }

// Suggest writes the result. Without Settings.Existing, it fails if no message held a reading.
func (s *Suggester) Suggest() (Suggestion, error) {
	if s.capture.Messages == 0 {
		return Suggestion{}, errNoMessages
	}
	analysis, err := s.capture.Analyze(infer.Settings{All: s.settings.All, Existing: s.settings.Existing, TimeZone: s.settings.TimeZone})
	if err != nil {
		return Suggestion{}, err
	}
	a := &survey{Suggester: s, Analysis: analysis}
	rest, err := a.cover()
	if err != nil {
		return Suggestion{}, err
	}
	rules, err := a.Rules(rest)
	if err != nil {
		return Suggestion{}, err
	}
	suggestion := Suggestion{Summary: a.summary(rules), Warnings: a.warnings()}
	switch {
	case len(s.settings.Existing) > 0:
		suggestion.YAML, err = a.ruleFile(rules)
	case len(a.builtIn()) == 0 && !slices.ContainsFunc(rules, func(r *infer.Rule) bool { return !r.IsWill() }):
		err = a.noReadings()
	default:
		suggestion.YAML, err = a.collectorConfig(rules)
	}
	return suggestion, err
}

func (a *survey) noReadings() error {
	advice := listenLonger
	if a.LeftOut.HasDoubts() {
		advice = "Those below need a rule of your own."
	}
	return fmt.Errorf("found no readings in %s. %s\n%s", infer.Count(a.capture.Messages, "message"), advice, a.footer())
}

func (a *survey) summary(rules []*infer.Rule) string {
	text := fmt.Sprintf("Wrote %s from %s.", infer.Count(len(rules), "rule"), infer.Count(a.capture.Messages, "message"))
	if len(a.settings.Existing) > 0 {
		return fmt.Sprintf("%s The config already reads %s.", text, infer.Count(a.alreadyRead, "topic"))
	}
	if names := a.builtIn(); len(names) > 0 {
		text += " These need no rule: " + strings.Join(names, ", ") + "."
	}
	return text
}

func (a *survey) warnings() []string {
	var warnings []string
	if n := a.capture.PassedOver; n > 0 {
		warnings = append(warnings, fmt.Sprintf("passed over %s, as there are too many topics or their names are too long. "+
			"The rules may cover them all the same. To be sure, look at one part at a time with --topic.", infer.Count(n, "message")))
	}
	if a.LeftOut.HasDoubts() {
		warnings = append(warnings, "left out some numbers whose meaning is not certain. The last comment says which, and why.")
	}
	if names := a.builtIn(); len(names) > 0 && len(a.settings.Existing) > 0 {
		warnings = append(warnings, "the config should also turn on "+strings.Join(names, ", ")+". The first comment shows how.")
	}
	return warnings
}

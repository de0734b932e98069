// Package suggest writes a Collector config, or a rule file, for the devices whose messages it is shown.
//
// It keeps the first messages of each topic, and runs the protocols, the profiles and the user's config on them.
// The topics that none of these reads are sorted into groups, one for each topic pattern. A group's payloads become tables,
// one for each loop, and each table whose columns hold readings becomes a rule.
package suggest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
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
	// Existing holds the receivers of the user's config. With any, the result is a rule file for what they do not read.
	Existing []explain.Receiver
	// TimeZone is the name of this machine's zone, if known. It is offered for the times that fit it.
	TimeZone string
}

// Suggester takes messages, and then writes a config once.
type Suggester struct {
	settings Settings
	capture  capture
}

// Suggestion is a config or a rule file, and what its user should know beside it.
type Suggestion struct {
	YAML     []byte
	Summary  string
	Warnings []string
}

// New returns a Suggester that has seen nothing.
func New(set Settings) *Suggester {
	return &Suggester{settings: set, capture: capture{topics: map[string]*sample{}}}
}

// Add takes note of a message, and keeps no reference to it.
func (s *Suggester) Add(msg message.Message) { s.capture.add(msg) }

// analysis is the state of one run from the capture to the rules.
type analysis struct {
	*Suggester
	samples  []*sample
	decoders decoders
	// secrets holds the values of secret keys, which must not be shown where they turn up as a level or a key.
	secrets map[string]bool
	// fields holds the plain values of the JSON payloads, by which their copies on topics of their own are found.
	fields map[field]bool
	coverage
	leftOut leftOut
}

func (s *Suggester) analyze() (*analysis, error) {
	decoders, err := newDecoders()
	if err != nil {
		return nil, err
	}
	a := &analysis{
		Suggester: s,
		samples:   s.capture.samples(),
		decoders:  decoders,
		secrets:   map[string]bool{},
		fields:    map[field]bool{},
		leftOut:   leftOut{},
	}
	for _, one := range a.samples {
		one.format = decoders.formatOf(one)
		a.scan(one)
	}
	return a, nil
}

// Suggest writes the result. Without Settings.Existing, it fails if no message held a reading.
func (s *Suggester) Suggest() (Suggestion, error) {
	if s.capture.messages == 0 {
		return Suggestion{}, errNoMessages
	}
	a, err := s.analyze()
	if err != nil {
		return Suggestion{}, err
	}
	rest, err := a.cover()
	if err != nil {
		return Suggestion{}, err
	}
	rules, err := a.infer(rest)
	if err != nil {
		return Suggestion{}, err
	}
	suggestion := Suggestion{Summary: a.summary(rules), Warnings: a.warnings()}
	switch {
	case len(s.settings.Existing) > 0:
		suggestion.YAML, err = a.ruleFile(rules)
	case len(a.builtIn()) == 0 && all(rules, (*rule).isWill):
		err = a.noReadings()
	default:
		suggestion.YAML, err = a.collectorConfig(rules)
	}
	return suggestion, err
}

func (a *analysis) noReadings() error {
	advice := listenLonger
	if a.leftOut.hasDoubts() {
		advice = "Those below need a rule of your own."
	}
	return fmt.Errorf("found no readings in %s. %s\n%s", count(a.capture.messages, "message"), advice, a.footer())
}

// keeps reports whether what is noise for this reason still gets a rule.
func (a *analysis) keeps(reason lexicon.Noise) bool {
	keptByAll := []lexicon.Noise{
		lexicon.Position, lexicon.ID, lexicon.Sequence, lexicon.Version, lexicon.Timestamp, lexicon.Setting, lexicon.Metadata,
		copied, leftByProfile,
	}
	return reason == "" || a.settings.All && slices.Contains(keptByAll, reason)
}

func (a *analysis) summary(rules []*rule) string {
	text := fmt.Sprintf("Wrote %s from %s.", count(len(rules), "rule"), count(a.capture.messages, "message"))
	if len(a.settings.Existing) > 0 {
		return fmt.Sprintf("%s The config already reads %s.", text, count(a.alreadyRead, "topic"))
	}
	if names := a.builtIn(); len(names) > 0 {
		text += " These need no rule: " + strings.Join(names, ", ") + "."
	}
	return text
}

func (a *analysis) warnings() []string {
	var warnings []string
	if n := a.capture.passedOver; n > 0 {
		warnings = append(warnings, fmt.Sprintf("passed over %s, as there are too many topics or their names are too long. "+
			"The rules may cover them all the same. To be sure, look at one part at a time with --topic.", count(n, "message")))
	}
	if a.leftOut.hasDoubts() {
		warnings = append(warnings, "left out some numbers whose meaning is not certain. The last comment says which, and why.")
	}
	if names := a.builtIn(); len(names) > 0 && len(a.settings.Existing) > 0 {
		warnings = append(warnings, "the config should also turn on "+strings.Join(names, ", ")+". The first comment shows how.")
	}
	return warnings
}

// forTrial gives a message the arrival time that a trial needs.
func forTrial(msg message.Message) *message.Message {
	if msg.Received.IsZero() {
		msg.Received = time.Now()
	}
	return &msg
}

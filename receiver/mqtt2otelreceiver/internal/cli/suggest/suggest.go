// Package suggest writes a Collector config for the devices whose messages it is shown.
//
// A survey sums up the messages. Each topic is then placed, by a known family or by the words of its levels, and
// topics that one pattern reads form a shape. A shape's fields are judged one by one, and those that are readings
// are gathered into rules.
package suggest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

var errNoMessages = errors.New("found no messages, and so no readings")

const listenLonger = "Some devices report only every five minutes, so listen for longer, as with --duration 6m."

// Settings configure a Suggester.
type Settings struct {
	// DiscoveryPrefix is that of Home Assistant's discovery topics.
	DiscoveryPrefix string
	// All keeps every number but commands and secrets.
	All bool
	// Connection holds the keys that say how the receiver reaches the broker.
	Connection configyaml.Keys
}

// Suggester takes messages, and then writes a config once.
type Suggester struct {
	settings  Settings
	survey    *traffic.Survey
	announced *announcements
}

// Suggestion is a config, and what its user should know beside it.
type Suggestion struct {
	YAML     []byte
	Summary  string
	Warnings []string
}

// New returns a Suggester that has seen nothing.
func New(set Settings) (*Suggester, error) {
	survey, err := traffic.NewSurvey()
	if err != nil {
		return nil, err
	}
	announced, err := newAnnouncements(set.DiscoveryPrefix)
	return &Suggester{settings: set, survey: survey, announced: announced}, err
}

// Add takes note of a message, and keeps no reference to it.
func (s *Suggester) Add(msg message.Message) {
	if s.announced.add(&msg) {
		s.survey.Count(&msg)
		return
	}
	s.survey.Add(&msg)
}

// analysis is the state of one run from the survey to the rules.
type analysis struct {
	*Suggester
	topics []*traffic.Topic
	// covered lists the topics that are left to discovery, and are not among topics.
	covered []string
	// marks holds the starts of topics that a family has recognized as its own.
	marks   map[mark]bool
	leftOut leftOut
	// silent holds the devices that are announced but sent nothing.
	silent map[string]bool
}

// Suggest writes the config. It fails if no message held a reading.
func (s *Suggester) Suggest() (Suggestion, error) {
	if s.survey.Messages == 0 {
		return Suggestion{}, errNoMessages
	}
	a := &analysis{Suggester: s, marks: map[mark]bool{}, leftOut: leftOut{}, silent: map[string]bool{}}
	for _, t := range s.survey.Topics() {
		if s.announced.covers(t) {
			a.covered = append(a.covered, t.Name)
		} else {
			a.topics = append(a.topics, t)
		}
	}
	isAnnounced := s.announced.found() != config.Discovery{}
	rules := a.gather(a.shapes())
	if !isAnnounced && !slices.ContainsFunc(rules, (*rule).hasSeenReading) {
		return Suggestion{}, fmt.Errorf("found no readings in %s. %s\n%s", a.evidence(), listenLonger, a.footer())
	}
	nameMetrics(rules)
	a.guard(rules)
	text, err := a.collector(rules).Render()
	summary := fmt.Sprintf("Wrote %s from %s.", count(len(rules), "rule"), a.evidence())
	if isAnnounced {
		summary += " The devices that announce themselves need no rule, and are read by the key discovery."
	}
	return Suggestion{YAML: text, Summary: summary, Warnings: a.warnings()}, err
}

// keeps reports whether what is noise for this reason still goes into the config.
func (a *analysis) keeps(reason lexicon.Noise) bool {
	switch reason {
	case "":
		return true
	case lexicon.ID, lexicon.Sequence, lexicon.Version, lexicon.Timestamp, lexicon.Setting, lexicon.Metadata, repeated, unknownSetting:
		return a.settings.All
	}
	return false
}

func (a *analysis) evidence() string {
	return count(a.survey.Messages, "message")
}

func (a *analysis) warnings() []string {
	var warnings []string
	if n := a.survey.PassedOver; n > 0 {
		warnings = append(warnings, fmt.Sprintf("passed over %s, as there are too many topics or their names are too long. "+
			"The rules may cover them all the same. To be sure, look at one part at a time with --topic.", count(n, "message")))
	}
	if len(a.silent) > 0 {
		warnings = append(warnings, fmt.Sprintf("announced but silent: %s. The config's last comment has the names. %s", count(len(a.silent), "device"), listenLonger))
	}
	return warnings
}

// Package infer writes rules for messages that nothing reads yet. The command suggest and the workbench use it.
//
// A capture keeps the first messages of each topic. The topics are sorted into groups, one for each topic pattern.
// A group's payloads become tables, one for each loop, and each table whose columns hold readings becomes a rule.
package infer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// Settings configure an Analysis.
type Settings struct {
	// All also keeps positions, IDs and settings, but never commands or secrets.
	All bool
	// Existing holds the user's own rules. The new ones take none of their names, and read no number that they read.
	Existing []*program.Program
	// TimeZone is the name of this machine's zone, if known. It is offered for the times that fit it.
	TimeZone string
}

// Analysis is one run from a capture to its rules.
type Analysis struct {
	// Samples is in the order of the topics.
	Samples []*Sample
	LeftOut LeftOut

	settings Settings
	decoders decoders
	// secrets holds the values of secret keys, which must not be shown where they turn up as a level or a key.
	secrets map[string]bool
	// fields holds the plain values of the JSON payloads, by which their copies on topics of their own are found.
	fields map[field]bool
}

// Analyze finds the format of each topic, and the secrets in the capture.
func (c *Capture) Analyze(set Settings) (*Analysis, error) {
	decoders, err := newDecoders()
	if err != nil {
		return nil, err
	}
	a := &Analysis{
		Samples:  slices.SortedFunc(maps.Values(c.topics), func(a, b *Sample) int { return cmp.Compare(a.Topic, b.Topic) }),
		LeftOut:  LeftOut{},
		settings: set,
		decoders: decoders,
		secrets:  map[string]bool{},
		fields:   map[field]bool{},
	}
	for _, s := range a.Samples {
		s.format = decoders.formatOf(s)
		a.scan(s)
	}
	return a, nil
}

// Keeps reports whether what is noise for this reason still gets a rule.
func (a *Analysis) Keeps(reason lexicon.Noise) bool {
	keptByAll := []lexicon.Noise{
		lexicon.Position, lexicon.ID, lexicon.Sequence, lexicon.Version, lexicon.Timestamp, lexicon.Setting, lexicon.Metadata, copied,
	}
	return reason == "" || a.settings.All && slices.Contains(keptByAll, reason)
}

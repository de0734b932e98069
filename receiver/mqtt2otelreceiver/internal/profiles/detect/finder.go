// Package detect tells which profiles fit the messages of a broker.
package detect

import (
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/profiles"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// maxOtherBases bounds the bases that a Finder learns for one profile. It passes over further ones.
const maxOtherBases = 64

// Finder tells which profiles read a message, and under which base. One goroutine uses it.
type Finder struct {
	candidates []*candidate
}

type candidate struct {
	profiles.Profile
	program    *program.Program
	otherBases []string
}

// NewFinder returns a Finder that knows the usual bases.
func NewFinder() (*Finder, error) {
	f := &Finder{}
	for _, p := range profiles.All() {
		files, err := profiles.Load([]config.Profile{{Name: config.Text(p.Name)}})
		if err != nil {
			return nil, err
		}
		compiled, err := program.Compile(config.Default(), program.Settings{Files: files})
		if err != nil {
			return nil, err
		}
		f.candidates = append(f.candidates, &candidate{Profile: p, program: compiled})
	}
	return f, nil
}

// Learn notes the base that a topic reveals, as z2m/bridge/state does. Give it all topics before the first call of Find.
func (f *Finder) Learn(name string) {
	for _, c := range f.candidates {
		for _, sign := range c.Signs {
			base, found := c.baseBefore(sign, name)
			if found && base != c.Base && !slices.Contains(c.otherBases, base) && len(c.otherBases) < maxOtherBases {
				c.otherBases = append(c.otherBases, base)
			}
		}
	}
}

// baseBefore returns the levels of a topic before an end that fits a sign.
func (c *candidate) baseBefore(sign, name string) (base string, found bool) {
	cut := len(name)
	for range strings.Count(sign, "/") + 1 {
		cut = strings.LastIndexByte(name[:cut], '/')
		if cut <= 0 {
			return "", false
		}
	}
	base = name[:cut]
	end := name[cut+1:]
	// With the usual base further on, as in kiln/tele/SENSOR, the levels are in another order. Braces would be read as a capture.
	isUsable := !strings.HasPrefix(end, c.Base+"/") && !strings.ContainsAny(base, "{}")
	return base, isUsable && topic.Covers(sign, end)
}

// Find returns the profiles that make a point or a log record of a message. Base is empty where it is the usual one.
func (f *Finder) Find(msg message.Message) []config.Profile {
	var found []config.Profile
	for _, c := range f.candidates {
		if c.reads(msg) {
			found = append(found, config.Profile{Name: config.Text(c.Name)})
			continue
		}
		for _, base := range c.otherBases {
			rest, isBelow := strings.CutPrefix(msg.Topic, base+"/")
			moved := msg
			moved.Topic = c.Base + "/" + rest
			if isBelow && c.reads(moved) {
				found = append(found, config.Profile{Name: config.Text(c.Name), Base: config.Text(base)})
			}
		}
	}
	return found
}

func (c *candidate) reads(msg message.Message) bool {
	if len(c.program.Match(msg.Topic, nil)) == 0 {
		return false
	}
	if msg.Received.IsZero() {
		msg.Received = time.Now()
	}
	report := explain.NewTrial(explain.Receiver{Program: c.program}).Send(&msg)
	return len(report.Failures) == 0 && len(report.Points())+len(report.Logs()) > 0
}

package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// everyProfile is the name that stands for all.
const everyProfile = "all"

// placed is a profile with the base under which it reads.
type placed struct {
	Profile
	base string
}

func (p placed) isMoved() bool { return p.base != p.Base }

// Load returns the files that the key profiles names. Its errors start with that key.
func Load(chosen []config.Profile) ([]program.File, error) {
	all, err := resolve(chosen)
	if err != nil {
		return nil, err
	}
	var files []program.File
	for _, p := range all {
		file, err := rulefile.Parse("profile "+p.Name, p.Text)
		if err != nil {
			return nil, err
		}
		file.IsProfile = true
		isOneOfSeveral := slices.ContainsFunc(all, func(other placed) bool { return other.Name == p.Name && other.base != p.base })
		if p.isMoved() {
			p.move(&file)
		}
		if p.isMoved() && isOneOfSeveral {
			p.setApart(&file)
		}
		avoidOtherBases(&file, p, all)
		files = append(files, file)
	}
	return files, nil
}

// resolve expands all, which adds the profiles that the list does not name by itself.
func resolve(chosen []config.Profile) ([]placed, error) {
	var all []placed
	wantsAll := false
	for i, choice := range chosen {
		if choice.Name == everyProfile {
			if choice.Base != "" {
				return nil, fmt.Errorf("profiles[%d].base: cannot stand beside all; add an entry for the profile that has this base", i)
			}
			wantsAll = true
			continue
		}
		p, err := place(choice)
		if err != nil {
			return nil, fmt.Errorf("profiles[%d].%w", i, err)
		}
		if !slices.ContainsFunc(all, func(other placed) bool { return other.Name == p.Name && other.base == p.base }) {
			all = append(all, p)
		}
	}
	for _, p := range All() {
		if wantsAll && !slices.ContainsFunc(all, func(other placed) bool { return other.Name == p.Name }) {
			all = append(all, placed{Profile: p, base: p.Base})
		}
	}
	return all, nil
}

func place(choice config.Profile) (placed, error) {
	p, err := Named(string(choice.Name))
	if err != nil {
		return placed{}, fmt.Errorf("name: %w", err)
	}
	// Devices show their base in these forms too.
	base := strings.TrimSuffix(strings.TrimSuffix(string(choice.Base), "/#"), "/")
	if _, err := topic.ParsePattern(base + "/level"); err != nil {
		return placed{}, errors.New("base: must be the first levels of a topic, such as site/z2m")
	}
	return placed{Profile: p, base: cmp.Or(base, p.Base)}, nil
}

// move puts the base in the place of the usual one. If the family has none, it goes before every topic.
func (p placed) move(file *program.File) {
	for _, rule := range file.Rules.All() {
		for i := range rule.Topics {
			filter := &rule.Topics[i].Filter
			if p.Base == "" {
				*filter = config.Text(p.base) + "/" + *filter
			} else if rest, found := strings.CutPrefix(string(*filter), p.Base+"/"); found {
				*filter = config.Text(p.base + "/" + rest)
			}
		}
	}
}

// setApart lets a profile run under several bases. Each further copy has its own names for rules, and for a gateway whose topics name none.
// It also leaves the topics that are below no base to the copy with the usual one.
func (p placed) setApart(file *program.File) {
	file.Name += " at " + p.base
	for _, rule := range file.Rules.All() {
		rule.Name += "@" + p.base
		for i := range rule.Attributes {
			if a := &rule.Attributes[i]; a.Key == "device" && a.Literal != nil {
				a.Literal = p.base
			}
		}
		rule.Topics = slices.DeleteFunc(rule.Topics, func(t config.Topic) bool { return !strings.HasPrefix(string(t.Filter), p.base+"/") })
	}
	file.Rules.Metrics = slices.DeleteFunc(file.Rules.Metrics, func(r config.MetricRule) bool { return len(r.Rule.Topics) == 0 })
	file.Rules.Logs = slices.DeleteFunc(file.Rules.Logs, func(r config.LogRule) bool { return len(r.Rule.Topics) == 0 })
}

// avoidOtherBases keeps a rule whose topics start with any device's name from taking another family's base for one.
// Each such profile already lists the usual bases that it could mistake.
func avoidOtherBases(file *program.File, own placed, all []placed) {
	var bases []string
	for _, other := range all {
		if other.isMoved() && other.Name != own.Name {
			bases = append(bases, regexp.QuoteMeta(other.base))
		}
	}
	if len(bases) == 0 {
		return
	}
	avoid := fmt.Sprintf("not IsMatch(topic, %q)", "^("+strings.Join(bases, "|")+")/")
	for _, rule := range file.Rules.All() {
		if strings.HasPrefix(string(rule.Topics[0].Filter), "{") {
			rule.Where = config.Expression(fmt.Sprintf("%s and (%s)", avoid, cmp.Or(rule.Where, "true")))
		}
	}
}

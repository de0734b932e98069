package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/profiles"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/profiles/detect"
)

// family is a profile under one base, and the topics that it reads there.
type family struct {
	choice config.Profile
	// base is empty for a profile whose topics start with the device's name.
	base  string
	reads map[*infer.Sample]bool
	// fits is false if it reads only last wills outside a base of its own, which any device may have.
	fits bool

	// ownsBase is true if the base is the family's name, so that nobody else publishes below it.
	ownsBase bool
	// branches holds the levels just below the base under which it has readings. names holds the last levels of those readings.
	branches map[string]bool
	names    map[string]bool
}

// findFamilies asks the profiles which topics they read, and returns those that fit.
func (a *survey) findFamilies() ([]*family, error) {
	finder, err := detect.NewFinder()
	if err != nil {
		return nil, err
	}
	for _, s := range a.Samples {
		if !a.HasSecret(s) {
			finder.Learn(s.Topic)
		}
	}
	byChoice := map[config.Profile]*family{}
	for _, s := range a.Samples {
		for _, choice := range profilesOf(finder, s.First(a.TriedOfEach())) {
			if byChoice[choice] == nil {
				byChoice[choice], err = newFamily(choice)
			}
			if err != nil {
				return nil, err
			}
			byChoice[choice].add(s, a.IsWill(s) || lexicon.OfLevel(s.LastLevel()) == lexicon.Metadata)
		}
	}
	families := slices.SortedFunc(maps.Values(byChoice), func(x, y *family) int {
		return cmp.Or(cmp.Compare(x.choice.Name, y.choice.Name), cmp.Compare(x.choice.Base, y.choice.Base))
	})
	families = slices.DeleteFunc(families, func(f *family) bool { return !f.fits })
	for _, f := range families {
		f.addBranchesOfSums(a.Samples)
	}
	return families, nil
}

func profilesOf(finder *detect.Finder, messages []message.Message) []config.Profile {
	for _, msg := range messages {
		if found := finder.Find(msg); len(found) > 0 {
			return found
		}
	}
	return nil
}

func newFamily(choice config.Profile) (*family, error) {
	profile, err := profiles.Named(string(choice.Name))
	if err != nil {
		return nil, err
	}
	f := &family{
		choice:   choice,
		base:     cmp.Or(string(choice.Base), profile.Base),
		reads:    map[*infer.Sample]bool{},
		branches: map[string]bool{},
		names:    map[string]bool{},
	}
	f.ownsBase = f.base != "" && strings.HasPrefix(profile.Name, strings.ReplaceAll(f.base, "-", "_"))
	return f, nil
}

// branchOf returns the level just below the base.
func (f *family) branchOf(s *infer.Sample) (branch string, isBelow bool) {
	rest, found := strings.CutPrefix(s.Topic, f.base+"/")
	branch, _, _ = strings.Cut(rest, "/")
	return branch, found && f.base != ""
}

// add notes a topic that the profile reads. A common one is of a kind that any device may have.
func (f *family) add(s *infer.Sample, isCommon bool) {
	branch, isBelow := f.branchOf(s)
	f.reads[s] = true
	f.fits = f.fits || isBelow || !isCommon
	if isBelow && !isCommon {
		f.branches[branch] = true
		f.names[s.LastLevel()] = true
	}
}

// addBranchesOfSums finds the branches that repeat the names of the family's readings, as a gateway's sums over its devices do.
func (f *family) addBranchesOfSums(samples []*infer.Sample) {
	for _, s := range samples {
		branch, isBelow := f.branchOf(s)
		if isBelow && f.names[s.LastLevel()] {
			f.branches[branch] = true
		}
	}
}

// owns reports whether a topic is the family's, although the profile may not read it.
func (f *family) owns(s *infer.Sample) bool {
	if _, isBelow := f.branchOf(s); !isBelow {
		// Replies and commands may have the same device below another short first level, such as stat or W.
		isShort := len(s.Levels[0]) == 1 || lexicon.Split(s.Levels[0]).IsStructure()
		return isShort && !f.ownsBase && len(s.Levels) > 2 && f.branches[s.Levels[1]]
	}
	isBranch := func(level string) bool { return f.branches[level] }
	return f.ownsBase || slices.ContainsFunc(s.Levels[1:], isBranch)
}

// withoutFamilies takes out the topics that a profile reads or leaves out on purpose, and names the profiles that are needed.
func (a *survey) withoutFamilies(samples []*infer.Sample, families []*family) []*infer.Sample {
	rest := slices.Clone(samples)
	for _, f := range families {
		before := len(rest)
		rest = slices.DeleteFunc(rest, func(s *infer.Sample) bool { return f.reads[s] })
		if len(rest) < before {
			a.profiles = append(a.profiles, f.choice)
			a.profileTopics += before - len(rest)
		}
	}
	if a.settings.All {
		return rest
	}
	return slices.DeleteFunc(rest, func(s *infer.Sample) bool {
		isOwned := slices.ContainsFunc(families, func(f *family) bool { return f.owns(s) })
		if isOwned && !a.HasSecret(s) {
			a.LeftOut.Add(leftByProfile, s.Levels[0]+"/#", s.LastLevel())
		}
		return isOwned
	})
}

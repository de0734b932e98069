package shard

import (
	"maps"
	"slices"
	"strings"
)

// Kind is a sort of state. States of different kinds never mix.
type Kind uint8

// The kinds.
const (
	Series Kind = iota
	Spans
)

// Footprint is what the config tells of the series that an item feeds, or of the spans that a rule uses, for one of its topics.
type Footprint struct {
	Kind Kind
	// Names has those of the metrics, or that of the span group.
	Names []Name
	// Labels has the attributes of a series, or the pieces of a span's key.
	Labels map[Label]Source
	// IsOpen is true if a message may add further labels.
	IsOpen bool
}

// Name is a whole name, or the start of names that messages complete.
type Name struct {
	Text     string
	IsPrefix bool
	// Profile is set for the name of a built-in rule. A profile keeps the names that it writes out apart from those that messages complete.
	Profile string
}

// Label is the key of an attribute.
type Label struct {
	Key        string
	OfResource bool
}

// Source says where the value of a label comes from. With the zero value, it may be anything or missing.
type Source struct {
	// IsCertain is true if the label is never missing.
	IsCertain bool
	// Capture, if set, names the capture whose value the label always has.
	Capture string
	// Literal, if set, is the value that the label always has.
	Literal *string
	// IsOfProtocol is true for a label by which a protocol names its devices. An open footprint is taken not to imitate it.
	IsOfProtocol bool
}

// Clone returns a footprint that can be changed apart from f.
func (f Footprint) Clone() Footprint {
	f.Names = slices.Clone(f.Names)
	f.Labels = maps.Clone(f.Labels)
	return f
}

// Widen has f also cover the series of another footprint.
func (f *Footprint) Widen(other Footprint) {
	for _, name := range other.Names {
		if !slices.Contains(f.Names, name) {
			f.Names = append(f.Names, name)
		}
	}
	f.IsOpen = f.IsOpen || other.IsOpen
	for label, source := range f.Labels {
		if second := other.Labels[label]; source != second {
			f.Labels[label] = Source{IsCertain: source.IsCertain && second.IsCertain}
		}
	}
	for label := range other.Labels {
		if _, has := f.Labels[label]; !has {
			f.Labels[label] = Source{}
		}
	}
}

// Meets reports whether one series or span could be in both footprints.
func (f *Footprint) Meets(other *Footprint) bool {
	sharesName := func(name Name) bool { return slices.ContainsFunc(other.Names, name.meets) }
	return f.Kind == other.Kind && slices.ContainsFunc(f.Names, sharesName) && f.fitsInto(other) && other.fitsInto(f)
}

func (n Name) meets(other Name) bool {
	if n.Profile != "" && n.Profile == other.Profile && n.IsPrefix != other.IsPrefix {
		return false
	}
	return n.Text == other.Text ||
		n.IsPrefix && strings.HasPrefix(other.Text, n.Text) ||
		other.IsPrefix && strings.HasPrefix(n.Text, other.Text)
}

// fitsInto reports whether the other footprint could have each label that f is certain to have.
func (f *Footprint) fitsInto(other *Footprint) bool {
	for label, source := range f.Labels {
		second, isListed := other.Labels[label]
		mayBeAdded := other.IsOpen && !label.OfResource && !source.IsOfProtocol
		if source.IsCertain && !isListed && !mayBeAdded {
			return false
		}
		if source.Literal != nil && second.Literal != nil && *source.Literal != *second.Literal {
			return false
		}
	}
	return true
}

// LabelOf returns a label that always has the value of a capture, or false if there is none.
func (f *Footprint) LabelOf(capture string) (found Label, ok bool) {
	for label, source := range f.Labels {
		if source.Capture == capture && (!ok || label.Key < found.Key) {
			found = label
			ok = true
		}
	}
	return found, ok
}

// Agree reports whether a series that is in two footprints gets the same key from the captures of each.
func Agree(a *Footprint, capturesOfA []string, b *Footprint, capturesOfB []string) bool {
	unpaired := slices.Clone(capturesOfB)
	for _, first := range capturesOfA {
		at := slices.IndexFunc(unpaired, func(second string) bool { return shareLabel(a, first, b, second) })
		if at < 0 {
			return false
		}
		unpaired = slices.Delete(unpaired, at, at+1)
	}
	return len(unpaired) == 0
}

func shareLabel(a *Footprint, captureOfA string, b *Footprint, captureOfB string) bool {
	for label, source := range a.Labels {
		if source.Capture == captureOfA && b.Labels[label].Capture == captureOfB {
			return true
		}
	}
	return false
}

// Package topic parses topic patterns and matches topics against MQTT filters.
package topic

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxLength is the longest string that MQTT can carry.
	maxLength = 65535
	// maxLevels bounds the depth of a Trie, and so its recursion.
	maxLevels = 256
)

var captureLevel = regexp.MustCompile(`^\{([\pL_][\pL\pN_.-]*?)(\.\.\.)?\}$`)

// Pattern is an MQTT filter in which wildcards may have names.
type Pattern struct {
	// Filter is the plain MQTT filter.
	Filter   string
	Captures []Capture
}

// Capture is a named wildcard.
type Capture struct {
	Name  string
	level int
	rest  bool
}

// ParsePattern reads a filter in which {x} is a named + and a last {x...} a named #.
func ParsePattern(text string) (Pattern, error) {
	var pattern Pattern
	levels := strings.Split(text, "/")
	for i, level := range levels {
		if !strings.ContainsAny(level, "{}") {
			continue
		}
		match := captureLevel.FindStringSubmatch(level)
		if match == nil {
			return Pattern{}, fmt.Errorf("level %q is no capture: write {name} or {name...} as a whole level", level)
		}
		capture := Capture{Name: match[1], level: i, rest: match[2] != ""}
		if slices.ContainsFunc(pattern.Captures, func(c Capture) bool { return c.Name == capture.Name && c.Name != "_" }) {
			return Pattern{}, fmt.Errorf("capture %q appears twice", capture.Name)
		}
		levels[i] = "+"
		if capture.rest {
			if i != len(levels)-1 {
				return Pattern{}, fmt.Errorf("%s must be the last level", level)
			}
			levels[i] = "#"
		}
		pattern.Captures = append(pattern.Captures, capture)
	}
	pattern.Filter = strings.Join(levels, "/")
	if err := ValidateFilter(pattern.Filter); err != nil {
		return Pattern{}, err
	}
	return pattern, nil
}

// ValidateFilter checks a plain MQTT filter.
func ValidateFilter(filter string) error {
	levels := strings.Split(filter, "/")
	switch {
	case filter == "":
		return errors.New("the filter is empty (in YAML, quote one that starts with #)")
	case len(filter) > maxLength || len(levels) > maxLevels:
		return fmt.Errorf("a filter has at most %d bytes and %d levels", maxLength, maxLevels)
	case !utf8.ValidString(filter) || strings.ContainsRune(filter, 0):
		return errors.New("a filter must be UTF-8 text without NUL")
	case levels[0] == "$share":
		return errors.New("leave out $share/<group>/ and set shared_group on the receiver")
	}
	for i, level := range levels {
		if len(level) > 1 && strings.ContainsAny(level, "+#") {
			return fmt.Errorf("level %q: + and # must be a whole level", level)
		}
		if level == "#" && i != len(levels)-1 {
			return errors.New("# must be the last level")
		}
	}
	return nil
}

// Capture returns the one with a name, or false if there is none.
func (p Pattern) Capture(name string) (Capture, bool) {
	at := slices.IndexFunc(p.Captures, func(c Capture) bool { return c.Name == name })
	if at < 0 {
		return Capture{}, false
	}
	return p.Captures[at], true
}

// IsRest reports whether the capture holds all levels from its first one on.
func (c Capture) IsRest() bool { return c.rest }

// Level returns the first level that the capture holds, counted from 0.
func (c Capture) Level() int { return c.level }

// In returns what the capture holds in a topic that its pattern matches.
func (c Capture) In(topic string) string {
	for range c.level {
		_, topic, _ = strings.Cut(topic, "/")
	}
	if !c.rest {
		topic, _, _ = strings.Cut(topic, "/")
	}
	return topic
}

package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// maxIdentities bounds the attributes that one object of a payload gives.
const maxIdentities = 8

// identities returns the columns that say which device a payload, or an element in it, is about.
// At the top of a payload they count only where devices share a topic, or where the topic names none.
func identities(s *shape, columns []*column) []*column {
	if s.family != &noFamily {
		return nil
	}
	var found []*column
	isShared := !slices.Contains(s.stem, level{capture: "device"})
	hasUnique := slices.ContainsFunc(columns, func(c *column) bool {
		return c.path.IsIdentity() && c.path.Loop() == nil && c.path.Words.IsUniqueIdentity()
	})
	for _, c := range columns {
		if hasUnique && c.path.Name == "id" && c.path.Loop() == nil && !c.traits.Has(traffic.Recurred) {
			continue
		}
		if !c.path.IsIdentity() || c.traits.Has(traffic.Link) || !c.traits.Has(traffic.Number|traffic.Text) || isMessageID(s, c) {
			continue
		}
		found = append(found, c)
		isShared = isShared || c.path.Loop() == nil && c.traits.Has(traffic.Varied)
	}
	return slices.DeleteFunc(found, func(c *column) bool { return c.path.Loop() == nil && !isShared })
}

// isMessageID reports whether a plain id is new in every message, in a way that those of devices would not be.
func isMessageID(s *shape, c *column) bool {
	// fewDevices might each have sent only once.
	const fewDevices = 16
	if c.path.Words.String() != "id" || c.path.Loop() != nil || !c.traits.Has(traffic.Varied) || c.traits.Has(traffic.Recurred) {
		return false
	}
	isCounting := c.traits.Has(traffic.Rose) && !c.traits.Has(traffic.Fell) && c.count > 2
	return isCounting || c.count > fewDevices*len(c.topics) || slices.Contains(s.stem, level{capture: "device"})
}

// loopsOf returns the loops on the way to a path, from the outside in.
func loopsOf(path *traffic.Path) []*traffic.Path {
	if path == nil {
		return nil
	}
	return slices.DeleteFunc(path.Steps(), func(p *traffic.Path) bool { return !p.IsLoop() })
}

// addAttributes gives the rule those that tell its devices and the elements of its loops apart.
func (r *rule) addAttributes(s *shape, columns, identities []*column) {
	taken := map[string]bool{}
	for _, l := range s.stem {
		taken[l.capture] = true
	}
	isShared := slices.ContainsFunc(identities, func(c *column) bool { return c.path.Loop() == nil && c.traits.Has(traffic.Varied) })
	for i, attribute := range r.attributes {
		// The topic then names a gateway, and the payload the device.
		if isShared && attribute.Key == "device" && attribute.Literal != nil {
			r.attributes[i].Key = "source"
			if r.namespace == defaultNamespace {
				r.namespace = r.name
			}
		}
		taken[r.attributes[i].Key] = true
	}
	add := func(key, value string, optional bool) {
		if !slices.ContainsFunc(r.attributes, func(a config.Attribute) bool { return string(a.Value) == value }) {
			r.attributes = append(r.attributes, config.Attribute{Key: unique(key, taken), Value: config.Expression(value), Optional: optional})
		}
	}
	scopes := append([]*traffic.Path{nil}, loopsOf(r.loop)...)
	for depth, scope := range scopes {
		element := "element"
		if outer := len(scopes) - 1 - depth; outer > 0 {
			element = "parent" + strings.Repeat(".parent", outer-1)
		}
		object := element + ".value"
		if scope == nil {
			object = "data"
		}
		found := 0
		for _, c := range identities {
			if c.path.Loop() == scope && found < maxIdentities {
				add(cmp.Or(metricWord(c.path.Words), "id"), object+c.path.Below(scope), true)
				found++
			}
		}
		// Tags have their names, and samples in a batch their times.
		isToldApart := found > 0 || slices.ContainsFunc(columns, func(c *column) bool {
			return c.path.Loop() == scope && (c.path.Parent != nil && c.path.Parent.Kind == traffic.Tag || isTime(c))
		})
		switch {
		case scope == nil:
		case scope.Kind == traffic.Member && s.loopKey != "" && depth == 1:
			add(s.loopKey, element+".key", false)
		case scope.Kind == traffic.Member:
			add(cmp.Or(strings.TrimSuffix(metricWord(scope.Parent.Words), "s"), "id"), element+".key", false)
		case !isToldApart:
			add("index", element+".key", false)
		}
	}
}

// qualityTests returns, by the expression of an object, the condition that the object's quality flag says good.
// An object without the flag passes.
func qualityTests(columns []*column) map[string]string {
	good, flags := map[string]string{}, map[string]string{}
	for _, c := range columns {
		object := objectOf(c.path)
		if c.traits.Has(traffic.Quality) && traffic.BetterQuality(good[object], c.label) != good[object] {
			good[object], flags[object] = c.label, expression(c.path)
		}
	}
	for object, flag := range flags {
		flags[object] = "(" + flag + " == " + good[object] + " or " + flag + " == nil)"
	}
	return flags
}

// objectOf returns the same text for all members of one object, whichever tag that is.
func objectOf(path *traffic.Path) string {
	if path.Parent == nil {
		return ""
	}
	if loop := path.Parent.Loop(); loop != nil {
		return loop.String() + expression(path.Parent)
	}
	return expression(path.Parent)
}

var timeKeys = lexicon.NewSet("ts t time timestamp tst epoch unixtime datetime")

// isTime reports whether a column holds the time of its object, as an epoch or with an offset.
func isTime(c *column) bool {
	return c.traits.Has(traffic.Clock) && !c.traits.Has(traffic.NoClock) && len(c.path.Words) > 0 && timeKeys[c.path.Words[0]] &&
		(c.path.Parent.Kind == traffic.Tag || c.path.Parent.IsLoop() || c.path.Parent.Parent == nil)
}

// timestampOf returns the expression for the time of a rule's readings, if their object has one.
func timestampOf(r *rule, columns []*column) string {
	for _, c := range columns {
		if c.path.Loop() == r.loop && isTime(c) && !slices.ContainsFunc(columns, func(other *column) bool {
			return other.path.Name == c.path.Name && other.path.Loop() == r.loop && other.traits.Has(traffic.NoClock)
		}) {
			return "Coalesce([" + expression(c.path) + ", received_time])"
		}
	}
	return ""
}

package infer

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxScanned bounds the secrets and the fields that are kept, each.
	maxScanned = 200_000
	// minSecretLength keeps a short secret from hiding every topic with an equal level.
	minSecretLength = 6
)

var (
	willLevels  = lexicon.SetOf("will_levels")
	willWords   = lexicon.SetOf("will_words")
	statusNames = lexicon.SetOf("status_names")
)

// field is a key and its value in a JSON payload. The place is the topic, without a last level such as "events".
type field struct{ place, key, text string }

// scan notes the secrets and the fields of a topic's first messages.
func (a *Analysis) scan(s *Sample) {
	place := s.Topic
	if len(s.Levels) > 1 && lexicon.Split(s.LastLevel()).IsStructure() {
		place = strings.TrimSuffix(s.Topic, "/"+s.LastLevel())
	}
	for _, msg := range s.First(a.TriedOfEach()) {
		if data, ok := a.decoders.read(s.format, &msg); ok {
			a.scanValue(place, s.LastLevel(), data, 0)
		}
	}
}

func (a *Analysis) scanValue(place, key string, v value.Value, depth int) {
	if v.IsContainer() {
		for inner, member := range v.Members() {
			a.scanValue(place, inner, member, depth+1)
		}
		return
	}
	text := v.String()
	isLong := len(text) >= minSecretLength
	if isLong && len(a.secrets) < maxScanned && lexicon.Split(key).IsSecret() && !lexicon.Split(text).IsOnlyReading() {
		a.secrets[strings.Clone(text)] = true
	}
	if depth > 0 && len(text) <= maxNumberLength && len(a.fields) < maxScanned {
		a.fields[field{place, strings.Clone(key), strings.Clone(text)}] = true
	}
}

// isSecret reports whether a level or key marks a secret, came as the value of one, or is a URL.
func (a *Analysis) isSecret(name string) bool {
	return a.secrets[name] || isLink(name) || lexicon.Split(name).IsSecret()
}

// HasSecret reports whether any level of a topic is or marks a secret.
func (a *Analysis) HasSecret(s *Sample) bool { return slices.ContainsFunc(s.Levels, a.isSecret) }

// screen returns why a topic as a whole gets no rule, and the index of the level that says so.
func (a *Analysis) screen(s *Sample) (reason lexicon.Noise, at int) {
	if i := slices.IndexFunc(s.Levels, a.isSecret); i >= 0 {
		return lexicon.Secret, i
	}
	root := s.Levels[0]
	if root == "$share" || strings.HasPrefix(root, "$") && isAwkward(root) {
		return unmatchable, 0
	}
	last := len(s.Levels) - 1
	reasons := make([]lexicon.Noise, len(s.Levels))
	for i, text := range s.Levels {
		reasons[i] = lexicon.OfLevel(text)
	}
	if reasons[last] == "" && last > 1 && s.count == 1 && s.format == formatJSON {
		reasons[last] = lexicon.OfLastLevel(s.LastLevel(), s.isRetained)
	}
	if i := slices.Index(reasons, lexicon.Command); i >= 0 {
		return lexicon.Command, i
	}
	if i := slices.IndexFunc(reasons, func(r lexicon.Noise) bool { return !a.Keeps(r) }); i >= 0 {
		return reasons[i], i
	}
	switch {
	case s.format == formatBinary:
		return binaryPayload, last
	case s.format == "":
		return noValue, last
	case a.isCopy(s):
		return copied, last
	}
	return "", 0
}

// isCopy reports whether a bare value is also a field of a JSON payload further up, under the name of its last level.
func (a *Analysis) isCopy(s *Sample) bool {
	if s.format != formatText {
		return false
	}
	for _, msg := range s.First(triedMessages) {
		isField := func(place string) bool { return a.fields[field{place, s.LastLevel(), strings.TrimSpace(msg.Payload)}] }
		if slices.ContainsFunc(s.Prefixes(), isField) {
			return true
		}
	}
	return false
}

// IsWill reports whether a topic's bare value says if its device is online. A boolean does so only under a name such as LWT:
// a charger's "connected" may be about its plug.
func (a *Analysis) IsWill(s *Sample) bool {
	if s.format != formatText {
		return false
	}
	var words []string
	for _, msg := range s.First(triedMessages) {
		words = append(words, strings.ToLower(strings.TrimSpace(msg.Payload)))
	}
	name := lexicon.Split(s.LastLevel())
	// In status/pump1, the device comes last.
	if len(s.Levels) > 1 && !name.Has(statusNames) && !name.Has(willLevels) {
		name = lexicon.Split(s.Levels[len(s.Levels)-2])
	}
	return saysAvailability(name, words)
}

// tellsAvailability reports whether a topic is a last will, or has a key at the top of its payload that says as much.
func (a *Analysis) tellsAvailability(s *Sample) bool {
	data, ok := a.decoders.read(s.format, &s.kept[0])
	if !ok || data.Kind() != value.Map {
		return a.IsWill(s)
	}
	for key, v := range data.Members() {
		if !v.IsContainer() && saysAvailability(lexicon.Split(key), []string{strings.ToLower(v.String())}) {
			return true
		}
	}
	return false
}

// saysAvailability reports whether the values under a name, in lower case, say if the whole device is online.
func saysAvailability(name lexicon.Words, values []string) bool {
	values = slices.DeleteFunc(values, func(text string) bool { return text == "" })
	if len(name) > 1 && sourceKeys[name[0]] {
		name = name[1:]
	}
	key := strings.Join(name, "")
	if len(values) == 0 || !all(values, func(text string) bool { return willWords[text] }) {
		return false
	}
	return willLevels[key] || statusNames[key] && (slices.Contains(values, "online") || slices.Contains(values, "offline"))
}

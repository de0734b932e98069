package lexicon

import (
	"slices"
	"strings"
)

// Noise is the reason why a field or a topic is left out. It is empty for a reading.
type Noise string

// The reasons that a name gives, as the suggested config lists them.
const (
	Command   Noise = "Commands"
	Secret    Noise = "Possible secrets"
	Position  Noise = "Positions, which may tell where a person is"
	ID        Noise = "IDs and addresses"
	Sequence  Noise = "Sequence numbers"
	Version   Noise = "Versions"
	Timestamp Noise = "Timestamps"
	Setting   Noise = "Settings"
	Metadata  Noise = "Discovery, bridge and log topics"
)

// These regular expressions match the names that a rule must not read, should they turn up later.
const (
	SecretPattern   = "pass|pwd|token|secret|key|psk|pin([^g]|$)|code"
	PositionPattern = "itude|gps|coord|(^|[^a-z])(lat|lon|lng)([^a-z]|$)"
)

var (
	secrets       = SetOf("secrets")
	secretEndings = SetOf("secret_endings")
	secretFillers = SetOf("secret_fillers")
	guarded       = SetOf("guarded")
	secretOwners  = SetOf("secret_owners")

	coordinates = SetOf("coordinates")
	places      = SetOf("places")
	axes        = SetOf("axes")

	commandLevels     = SetOf("command_levels")
	settingLevels     = SetOf("setting_levels")
	metadataLevels    = SetOf("metadata_levels")
	descriptionLevels = SetOf("description_levels")
	orderLevels       = SetOf("order_levels")

	idEndings       = SetOf("id_endings")
	notIDs          = SetOf("not_ids")
	sequences       = SetOf("sequences")
	carriers        = SetOf("carriers")
	ordinals        = SetOf("ordinals")
	messageCounters = SetOf("message_counters")
	versions        = SetOf("versions")
	clocks          = SetOf("clocks")
	clockEndings    = SetOf("clock_endings")
	amounts         = SetOf("amounts")
	settings        = SetOf("settings")
	steadySettings  = SetOf("steady_settings")
	steadyNames     = SetOf("steady_names")
	bounds          = SetOf("bounds")
	alerts          = SetOf("alerts")
)

// IsSecret reports whether a key or a topic level marks a secret.
func (w Words) IsSecret() bool {
	var bare Words
	for _, word := range w {
		word = strings.TrimRight(word, digits)
		if word != "" && !secretFillers[word] {
			bare = append(bare, word)
		}
	}
	last := bare.Last()
	switch {
	case bare.Has(secrets), secretEndings[last], isJoinedSecret(last):
		return true
	case last == "code" || last == "codes":
		return bare.Has(guarded)
	}
	return len(bare) == 2 && secretEndings[bare[0]] && guarded[last]
}

// isJoinedSecret finds a secret in a name that is written without breaks, such as wifipass.
func isJoinedSecret(word string) bool {
	for i := range word {
		front, end := word[:i], word[i:]
		if secrets[end] || secretOwners[front] && secretEndings[end] || guarded[front] && end == "code" {
			return true
		}
	}
	return false
}

// IsPosition reports whether a key is a coordinate. The context is the words of the levels and keys above it.
func (w Words) IsPosition(context Words) bool {
	bare, code := w.CutUnit(context)
	if w.Has(coordinates) || context.Has(coordinates) {
		// lat_ms is a latency, and long_press_count a count.
		isOther := len(bare.Quantities()) > 0 && !slices.Contains(w, "latitude") && !slices.Contains(w, "longitude")
		return (code == "" || code == "deg") && (!isOther || w.Has(places))
	}
	return axes[bare.Last()] && (w.Has(places) || context.Has(places))
}

// IsPlace reports whether a list of numbers under this name would be a position.
func (w Words) IsPlace() bool { return places[w.Last()] }

// OfLevel returns what a topic level says of everything below it.
func OfLevel(level string) Noise {
	lower := strings.ToLower(level)
	switch {
	case commandLevels[lower]:
		return Command
	case settingLevels[lower]:
		return Setting
	case metadataLevels[lower]:
		return Metadata
	}
	return ""
}

// OfLastLevel returns what the last level says of a JSON payload that came only once. Elsewhere these words may name a reading.
func OfLastLevel(level string, isRetained bool) Noise {
	lower := strings.ToLower(level)
	switch {
	case isRetained && descriptionLevels[lower]:
		return Setting
	case !isRetained && orderLevels[lower]:
		return Command
	}
	return ""
}

// OfKey returns why a key with these values is no reading. The context is the words of the levels and keys above it.
func (w Words) OfKey(context Words, seen Range) Noise {
	bare, code := w.CutUnit(context)
	last := w.Last()
	// Short words have other meanings beside a quantity, as in hw_temp for hot water.
	isMeasured := code != "" || len(w.Quantities()) > 0
	switch {
	case w.IsPosition(context):
		return Position
	case w.Has(sequences) && !isMeasured, len(w) == 2 && carriers[w[0]] && ordinals[last]:
		return Sequence
	case len(w) == 1 && messageCounters[last] && seen.Rose && !seen.Fell:
		return Sequence
	case strings.HasSuffix(last, "version"), (w.Has(versions) || context.Has(versions)) && !isMeasured:
		return Version
	case bare.isTimestamp(code, seen):
		return Timestamp
	case w.isID(isMeasured):
		return ID
	case bare.isSetting(context, seen):
		return Setting
	}
	return ""
}

func (w Words) isTimestamp(code string, seen Range) bool {
	if clocks[w.Last()] || w.String() == "time" && code == "" || clockEndings[w.Last()] && seen.Min > 1e6 {
		return true
	}
	mayBeTime := code == "" || code == "s" || code == "ms"
	return mayBeTime && IsEpoch(seen.Min) && IsEpoch(seen.Max) && !w.Has(running) && !w.Has(amounts)
}

func (w Words) isID(isMeasured bool) bool {
	last := w.Last()
	if last == "index" && (isMeasured || w.Has(heat)) || w.Has(tallies) && ordinals[last] {
		// uv_index, heat_index and starts_num are readings.
		return false
	}
	endsInID := strings.HasSuffix(last, "id") && !notIDs[last]
	return idEndings[last] || endsInID || strings.HasSuffix(last, "address") || strings.HasPrefix(last, "crc")
}

func (w Words) isSetting(context Words, seen Range) bool {
	switch {
	case context.Has(settings):
		return true
	case tallies[w.Last()] && !w.Has(bounds):
		// startup_count counts, even while it stands still.
		return false
	case w.Has(settings), w.Last() == "mode", len(w) > 1 && (w[0] == "set" || w.Last() == "set"):
		return true
	case seen.Rose || seen.Fell:
		return false
	}
	// A smaller number is a state, such as warning or alarm.
	isBound := len(w) > 1 && seen.Max > 2 && (bounds[w[0]] || w.Has(bounds) && w.Has(alerts))
	return isBound || w.Has(steadySettings) || context.Has(steadySettings) || steadyNames[w.String()]
}

// IsEpoch reports whether a number could be a time from 2017 to 2039, in any unit from seconds to nanoseconds.
func IsEpoch(number float64) bool {
	return slices.ContainsFunc([]float64{1, 1e3, 1e6, 1e9}, func(unit float64) bool { return number > 1.5e9*unit && number < 2.2e9*unit })
}

package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// maxKeysShown bounds the keys that a hint lists, and maxKeysSearched those among which it looks for a typo.
	maxKeysShown    = 8
	maxKeysSearched = 1024
	// hintShare is the part of the remaining budget that one hint may take.
	hintShare = 64
)

// Miss is something that an expression looked for in vain.
type Miss struct {
	path *path
	// what describes a miss that is no path.
	what string
}

// String holds text from the config only.
func (m Miss) String() string {
	if m.path != nil {
		return m.path.String() + " is absent"
	}
	return m.what
}

// Hint says what the message has where the path went wrong, or nothing. It quotes the message.
func (m Miss) Hint(env *Env) string {
	if m.path == nil || m.path.computed != nil {
		return ""
	}
	for known, step := range slices.Backward(m.path.steps) {
		parent := path{root: m.path.root, steps: m.path.steps[:known]}
		v, err := m.path.root.get(env, parent.steps)
		cost := 2 * v.Len()
		if err != nil || cost > env.Budget.Left()/hintShare {
			return ""
		}
		_ = env.spend(cost) // The check above shows that this much is left.
		if v.Kind() != value.Absent {
			return describe(parent.String(), v, step)
		}
	}
	return ""
}

func describe(name string, parent value.Value, missed value.Step) string {
	var keys []string
	count := parent.Count()
	searched := 0
	for key := range parent.Members() {
		searched++
		if searched > maxKeysSearched || parent.Kind() != value.Map {
			break
		}
		if strings.EqualFold(strings.TrimLeft(key, "@"), missed.Key) {
			return fmt.Sprintf("did you mean %.80q?", key)
		}
		if searched <= maxKeysShown {
			keys = append(keys, key)
		}
	}
	switch {
	case parent.Kind() == value.List:
		return fmt.Sprintf("%s is a list of %d, to be read by index or with for_each", name, count)
	case parent.Kind() == value.Text && strings.HasPrefix(parent.String(), "{"):
		return name + " is text that looks like JSON; set decode.format: json, or use ParseJSON"
	case parent.Kind() != value.Map:
		return fmt.Sprintf("%s is %s, and has no keys", name, parent.Kind())
	case count > maxKeysShown:
		return fmt.Sprintf("%s has the keys %.40q and %d more", name, keys, count-maxKeysShown)
	}
	return fmt.Sprintf("%s has the keys %.40q", name, keys)
}

package expr

import (
	"regexp"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var comparedWithText = regexp.MustCompile(`^(.*?)(==|!=)\s*"([^\\"]*)"\s*$`)

// textMatch is a condition that compares a plain path with a fixed text.
type textMatch struct {
	path    *path
	text    string
	isEqual bool
}

// parseTextMatch returns nil for any other condition.
func parseTextMatch(source string) *textMatch {
	parts := comparedWithText.FindStringSubmatch(source)
	if parts == nil {
		return nil
	}
	left := parsePlainPath(parts[1])
	if left == nil {
		return nil
	}
	return &textMatch{path: left, text: parts[3], isEqual: parts[2] == "=="}
}

func (m *textMatch) eval(env *Env) (holds, isText bool) {
	v, err := m.path.follow(env, m.path.steps)
	return (v.Raw() == m.text) == m.isEqual, err == nil && v.Kind() == value.Text
}

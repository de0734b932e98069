package series

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// StateKey is the attribute that names the state of each of an item's gauges.
const StateKey = "state"

// ErrUnknownState reports a value that is none of the states. All of them have been set to 0.
var ErrUnknownState = errors.New("the value is none of the listed states")

var states = &Type{
	Name: "state", Keys: []string{"value", "states"}, Required: []string{"states"}, ReadsText: true, Stateless: true,
	Notation: "%s is %s", isMeasured: true, expand: expandStates, start: startGauge, restore: restoreGauge,
}

func expandStates(s *Store, r *Reading) (err error) {
	current := r.State()
	one := &s.expanded
	attributes := append(telemetry.Reused(one.Attributes), r.Attributes...)
	*one = *r
	one.Attributes = attributes
	for i, state := range r.States {
		one.Attributes = one.Attributes.Put(StateKey, value.NewText(state))
		if !r.Value.IsNil() {
			one.Value = r.zeroOrOne(i == current)
		}
		_, refusal := s.record(one)
		err = cmp.Or(err, refusal)
	}
	if err == nil && current < 0 && !r.Value.IsNil() {
		return ErrUnknownState
	}
	return err
}

// State returns the index of the value in States, or -1.
func (r *Reading) State() int {
	text := strings.TrimSpace(r.Value.String())
	return slices.IndexFunc(r.States, func(state string) bool { return strings.EqualFold(state, text) })
}

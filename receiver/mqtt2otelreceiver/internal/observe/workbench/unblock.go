package workbench

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// unblockPatience is how long a request waits for the batch at work.
const unblockPatience = 5 * time.Second

type unblockRequest struct {
	Rule string `json:"rule"`
	// Topic is nil for all topics.
	Topic *string `json:"topic,omitempty"`
}

// unblock answers with the request, once that has taken effect.
func (s *server) unblock(r *http.Request) (unblockRequest, error) {
	var request unblockRequest
	if err := readRequest(r, &request, `{"rule": "plugs", "topic": "tele/kiln/SENSOR"}`); err != nil {
		return request, err
	}
	if request.Rule == "" {
		return request, refuse(http.StatusBadRequest, "rule: is required")
	}
	if request.Topic != nil && *request.Topic == "" {
		return request, refuse(http.StatusBadRequest, "topic: is empty; leave it out to lift the blocks of all topics")
	}
	ctx, cancel := context.WithTimeout(r.Context(), unblockPatience)
	defer cancel()
	found := false
	if !s.Between(ctx, func() { found = request.apply(s.Rules().Stats) }) {
		return request, refuse(http.StatusServiceUnavailable, "the rules are waiting for the pipeline; try again once it accepts data")
	}
	if !found {
		return request, refuse(http.StatusNotFound, "there is no rule %.200q", request.Rule)
	}
	return request, nil
}

// apply reports whether there is such a rule.
func (u *unblockRequest) apply(rules []*state.RuleStats) bool {
	at := slices.IndexFunc(rules, func(stats *state.RuleStats) bool { return stats.Rule == u.Rule })
	switch {
	case at < 0:
		return false
	case u.Topic == nil:
		rules[at].Reset()
	default:
		rules[at].Unblock(*u.Topic)
	}
	return true
}

// Package statuspage shows a running receiver's state, as a web page and as JSON.
package statuspage

import (
	"net/http"
	"regexp"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// Source is where the facts come from. None of its parts may wait for the broker or the pipeline.
type Source struct {
	// Receiver is the component's ID.
	Receiver   string
	Shard      shard.Shard
	Connection func() mqtt.State
	Health     *health.Status
	Rules      func() []*state.RuleStats
	Consumers  func() []intake.ConsumerState
	Stall      func() delivery.Stall
	Unmatched  *Unmatched
	// Files, if set, lists the rule files and tables whose latest version is wrong.
	Files func() []rulefile.Failure
	// UnbornNodes, if set, counts the Sparkplug nodes that send data, but whose birth was missed.
	UnbornNodes func() int64
	// Announcements, if set, lists those of discovery that cannot be used.
	Announcements func() []protocol.Problem
	// SubscribesToAll is set if the broker sends every topic, so that a new one is sure to be listed.
	SubscribesToAll bool
	// Workbench, if set, adds the workbench's routes. The page then links to its views.
	Workbench func(*http.ServeMux)
	// Started is when this run of the receiver began. The page takes a change of it for a reload.
	Started time.Time
	Now     func() time.Time
}

func (s *Source) failingFiles() []rulefile.Failure {
	if s.Files == nil {
		return nil
	}
	return s.Files()
}

// An exporter's error may quote its URL, with a secret in the login or the query.
var (
	urlLogin = regexp.MustCompile(`://[^\s"]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

// errorText makes an error fit to be shown. It is empty for nil.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return safelog.Text(urlLogin.ReplaceAllString(urlQuery.ReplaceAllString(err.Error(), "$1"), "://"))
}

// deactivations tells whether a rule is deactivated, and lists the items that are, or that have a leaf that is.
func deactivations(rule *state.RuleStats) (itself bool, items []string) {
	items = []string{}
	for _, item := range rule.Items {
		switch {
		case item.Gauges.Deactivated.Load() == 0:
		case item.Label == "":
			itself = true
		default:
			items = append(items, item.Label)
		}
	}
	return itself, items
}

// itemsWithoutData lists the items that have never given a point, although their rule has had messages.
// It leaves out those that have failed, and all of a rule that has only failed, since the failure says more.
func itemsWithoutData(rule *state.RuleStats) []string {
	labels := []string{}
	if rule.Messages.Load() <= failures(rule.Items[0]) {
		return labels
	}
	for _, item := range rule.Items {
		if item.MakesPoints.Load() && !item.GavePoint.Load() && failures(item) == 0 {
			labels = append(labels, item.Label)
		}
	}
	return labels
}

func failures(item *state.ItemStats) (sum int64) {
	for cause := range item.Failures {
		sum += item.Failures[cause].Load()
	}
	return sum
}

// lastMessage is zero if the rule has had none.
func lastMessage(rule *state.RuleStats) time.Time {
	nanos := rule.LastMessage.Load()
	if nanos == 0 {
		return time.Time{}
	}
	return time.Unix(0, nanos)
}

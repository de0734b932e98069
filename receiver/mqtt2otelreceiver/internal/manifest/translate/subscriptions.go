package translate

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// feed is a subscription with all that it inherits.
type feed struct {
	// filter is what the topics of the messages match, so it has no sharing prefix.
	filter    string
	sharing   sharing
	broker    int
	variables []manifest.Pair
	transform manifest.Text
	// overlaps is true if an earlier feed of the processor matches some of the same topics.
	overlaps bool
}

// sharing is the prefix of a shared subscription: $share with a group, or $queue.
type sharing struct {
	group string
	queue bool
}

func (s sharing) name() string {
	if s.queue {
		return "queue"
	}
	return s.group
}

// queueSubscriptions returns what a receiver must ask for to get the topics of filters from $queue.
func queueSubscriptions(filters []string) (subscriptions []string) {
	plan, _ := topic.Plan(filters)
	for _, filter := range plan {
		subscriptions = append(subscriptions, topic.QueuePrefix+filter)
	}
	return subscriptions
}

// subscriptions lists a processor's own subscriptions, then those of its groups.
func (t *translator) subscriptions(processor manifest.Processor) []feed {
	var result []feed
	mqtt := processor.Mqtt
	add := func(s manifest.Subscription, filter string, parent manifest.Source) bool {
		variables := (len(s.Variables) + len(parent.Variables)) * stepsPerVariable
		affordable := t.report.Spend(s.Place, stepsPerFeed+len(filter)+variables+len(t.manifest.MqttConnections))
		if affordable {
			result = append(result, t.subscription(s, filter, parent))
		}
		return affordable
	}
	for _, own := range mqtt.Subscriptions {
		add(own, own.Topic.Value, mqtt.Source)
	}
	for _, reference := range mqtt.SubscriptionGroups {
		if !t.report.Spend(reference.Place, len(t.manifest.SubscriptionGroups)*stepsPerComparison) {
			return nil
		}
		i := slices.IndexFunc(t.manifest.SubscriptionGroups, func(g manifest.Group) bool { return g.Label() == reference.Label() })
		if i < 0 {
			t.report.Warnf(reference.Place, "there is no subscription group named %q", reference.Label())
			continue
		}
		group := t.manifest.SubscriptionGroups[i]
		for _, member := range group.Subscriptions {
			parts := []string{reference.ParentPath.Value, member.Topic.Value, reference.SubPath.Value}
			filter := strings.Join(slices.DeleteFunc(parts, isBlank), "/")
			if !add(member, filter, inherit(group.Source, mqtt.Source)) {
				return nil
			}
		}
	}
	return result
}

func (t *translator) subscription(s manifest.Subscription, filter string, parent manifest.Source) feed {
	source := inherit(s.Source, parent)
	result := feed{
		filter: filter, variables: source.Variables, transform: source.Transform,
		broker: find(t.report, t.manifest.MqttConnections, source.BrokerConnection),
	}
	if shared, ok := strings.CutPrefix(filter, "$share/"); ok {
		result.sharing.group, result.filter, _ = strings.Cut(shared, "/")
	} else {
		result.filter, result.sharing.queue = strings.CutPrefix(filter, topic.QueuePrefix)
	}
	if !s.Topic.IsSet() {
		t.report.Errorf(s.Place, "Topic is required; quote one that starts with #")
	} else if err := topic.ValidateFilter(result.filter); err != nil {
		t.report.Errorf(s.Topic.Place, "%q: %v", filter, err)
	} else if strings.ContainsAny(filter, "{}") {
		t.report.Errorf(s.Topic.Place, "%q: the receiver reads braces as a named wildcard; write + for that level", filter)
	}
	return result
}

func inherit(child, parent manifest.Source) manifest.Source {
	return manifest.Source{
		Variables:        slices.Concat(parent.Variables, child.Variables),
		Transform:        child.Transform.Else(parent.Transform),
		BrokerConnection: child.BrokerConnection.Else(parent.BrokerConnection),
	}
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

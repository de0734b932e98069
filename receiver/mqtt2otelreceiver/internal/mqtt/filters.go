package mqtt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strings"
)

// filtersPerPacket is the most that AWS IoT Core takes; it disconnects at a ninth.
const filtersPerPacket = 8

// subscriptionIDSize is the most that an identifier adds to a SUBSCRIBE.
const subscriptionIDSize = 3

// refusal is a filter that the session did not get.
type refusal struct {
	filter, reason string
	// advice is empty if the broker's access rules are the likely cause.
	advice string
}

type refusals []refusal

func (rs refusals) filters() (filters []string) {
	for _, r := range rs {
		filters = append(filters, r.filter)
	}
	return filters
}

// explain is nil if nothing was refused. The alternative is what to do if the broker cannot be changed.
func (rs refusals) explain(alternative string) error {
	var errs []error
	for _, r := range rs {
		advice := r.advice
		switch {
		case advice != "":
		case isShared(r.filter):
			advice = "remove shared_group if the broker lacks shared subscriptions, or else allow the filter in its access rules"
		default:
			advice = "allow that in its access rules, or " + alternative
		}
		errs = append(errs, fmt.Errorf("the broker refused %q: %s; %s", r.filter, r.reason, advice))
	}
	return errors.Join(errs...)
}

func isShared(filter string) bool {
	return strings.HasPrefix(filter, "$share/")
}

// screen sets apart the filters that CONNACK has ruled out. To ask for one would end the connection.
func (w *welcome) screen(filters []string) (possible []string, refused refusals) {
	for _, filter := range filters {
		switch {
		case w.noSharing && isShared(filter):
			refused = append(refused, refusal{filter, "it has no shared subscriptions", "remove shared_group, and run one replica"})
		case w.noWildcards && strings.ContainsAny(filter, "+#"):
			refused = append(refused, refusal{filter, "it has wildcards switched off", "name each topic in full"})
		case subscribeSize([]string{filter}) > w.maxPacket:
			reason := fmt.Sprintf("it does not fit in the Maximum Packet Size of %d bytes", w.maxPacket)
			refused = append(refused, refusal{filter, reason, "raise that limit, or use a shorter filter"})
		default:
			possible = append(possible, filter)
		}
	}
	return possible, refused
}

// inPackets groups filters, each of which fits alone, into requests that the broker takes.
func inPackets(filters []string, maxPacket int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for rest := filters; len(rest) > 0; {
			count := min(len(rest), filtersPerPacket)
			for count > 1 && subscribeSize(rest[:count]) > maxPacket {
				count--
			}
			if !yield(rest[:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

// subscribeSize is the size of an MQTT 5 SUBSCRIBE. An UNSUBSCRIBE is smaller.
func subscribeSize(filters []string) int {
	remaining := 3 // The packet ID, and no properties.
	for _, filter := range filters {
		remaining += 2 + len(filter) + 1
	}
	return 1 + len(binary.AppendUvarint(nil, uint64(remaining))) + remaining
}

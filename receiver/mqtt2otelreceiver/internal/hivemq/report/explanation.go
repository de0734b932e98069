package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
)

// listedFilters bounds the filters shown for one entry.
const listedFilters = 10

var extensionNames = map[hivemq.Extension]string{
	hivemq.PubSub:  "Google Cloud Pub/Sub",
	hivemq.Kinesis: "Amazon Kinesis",
	hivemq.Kafka:   "Kafka",
}

// likelyEntryNames name an entry that is known only by its ID.
var likelyEntryNames = map[hivemq.Extension]string{
	hivemq.PubSubOrKinesis: "Pub/Sub mapping or Kinesis route",
	hivemq.Kafka:           "Kafka mapping",
	hivemq.Bridge:          "Bridge",
}

// Text lays out the explanation for a terminal.
func (e Explanation) Text() string {
	var p page
	p.line("%s", e.title())
	p.configuration(e)
	return p.String()
}

func (e Explanation) title() string {
	switch {
	case e.Kind == hivemq.KindClient:
		return "MQTT client " + e.Consumer
	case e.Kind == hivemq.KindSharedGroup:
		return "Shared subscription " + e.Consumer
	case e.Extension == "":
		return "Extension consumer " + e.Consumer
	case len(e.Matches) > 0 && e.Matches[0].Extension == e.Extension && e.Matches[0].EntryID == e.EntryID:
		return entryTitle(e.Matches[0])
	}
	return strings.TrimSpace(cmp.Or(likelyEntryNames[e.Extension], "Entry") + " " + e.EntryID)
}

func (p *page) configuration(e Explanation) {
	if e.Identity == nil {
		return
	}
	p.field("Consumer ID", e.Consumer)
	switch e.Status {
	case hivemq.Found:
		p.foundEntry(e.Matches[0])
	case hivemq.Ambiguous:
		p.ambiguousEntries(e)
	default:
		p.missingEntry(e)
	}
	var places []string
	for _, entry := range e.PassedOver {
		places = append(places, entryPlace(entry))
	}
	p.field("Passed over", places...)
}

func (p *page) foundEntry(entry *hivemq.Entry) {
	filters := entry.Filters[:min(len(entry.Filters), listedFilters)]
	p.field("Filter", append([]string{entry.Filter}, filters...)...)
	p.field("", andMore(len(entry.Filters)-len(filters), "filter"))
	p.field("Sends to", entry.Target)
	p.field("Configured", entryPlace(entry))
	p.field("Note", wrapProse(whyNotRunning(entry), "")...)
}

func (p *page) ambiguousEntries(e Explanation) {
	p.field("Filter", e.Filter)
	p.field("Configured", fmt.Sprintf("%d entries fit this ID:", e.MatchCount))
	for _, entry := range e.Matches {
		p.field("", entryPlace(entry)+": "+entryTitle(entry))
	}
	p.field("", andMore(e.MatchCount-len(e.Matches), "place"))
}

func (p *page) missingEntry(e Explanation) {
	p.field("Filter", e.Filter)
	if len(e.Readings) > 1 {
		p.field("Reads as", "one of these, since it holds more than one |:")
		for _, reading := range e.Readings {
			p.field("", fmt.Sprintf("entry %s with filter %s", reading.EntryID, reading.Filter))
		}
	}
	p.field("Configured", wrapProse(e.whyUnplaced(), "")...)
	if e.Nearest != nil {
		p.field("Nearest", fmt.Sprintf("%s:%d has that id, but not that filter", e.Nearest.File, e.Nearest.Line))
	}
}

func (e Explanation) whyUnplaced() string {
	text := "Not looked up: add --extensions with HiveMQ's extensions folder."
	if e.Status == hivemq.NotFound {
		text = "No entry fits this ID. The config may have changed since, or be another node's."
	}
	if len(e.PassedOver) > 0 {
		text += " Only a sample config has the ID, and HiveMQ does not read samples."
	}
	switch e.Extension {
	case hivemq.PubSubOrKinesis:
		text += " Pub/Sub and Kinesis IDs look alike; only their configs tell them apart."
	case hivemq.Bridge:
		text += " That it is a bridge is a guess, since the ID has no other extension's form."
	}
	return text
}

func entryPlace(entry *hivemq.Entry) string {
	place := fmt.Sprintf("%s:%d", entry.File, entry.Line)
	if entry.FilterLine > 0 {
		place += fmt.Sprintf(" (filter on line %d)", entry.FilterLine)
	}
	switch {
	case entry.Copy != "":
		place += " (" + string(entry.Copy) + ")"
	case entry.DisabledBy != "":
		place += " (extension disabled)"
	case entry.Disabled:
		place += " (disabled)"
	}
	return place
}

// entryTitle is, for example, "Kafka transformer t1".
func entryTitle(entry *hivemq.Entry) string {
	if entry.Extension == hivemq.Bridge {
		return "Bridge " + entry.EntryID
	}
	extension := cmp.Or(extensionNames[entry.Extension], string(entry.Extension))
	return extension + " " + entry.Type + " " + entry.EntryID
}

// whyNotRunning explains why an entry that dropped messages cannot be doing so now. It returns "" for one that runs.
func whyNotRunning(entry *hivemq.Entry) string {
	const consequence = " The drops are older than that, or come from another node."
	switch {
	case entry.Copy == hivemq.Backup:
		return "Only a backup has this entry, so it seems to have been removed or changed." + consequence
	case entry.DisabledBy != "":
		return "The extension is disabled by the file " + entry.DisabledBy + "." + consequence
	case entry.Disabled:
		return "The entry is disabled." + consequence
	}
	return ""
}

package statuspage

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"

// unusable is an announcement, or an entity of it, that gives nothing.
type unusable struct {
	Topic string `json:"topic"`
	// Entity is empty if the whole announcement is at fault.
	Entity string `json:"entity"`
	Reason string `json:"reason"`
}

// unusableAnnouncements escapes their text, and is never nil.
func unusableAnnouncements(source *Source) []unusable {
	list := []unusable{}
	if source.Announcements == nil {
		return list
	}
	for _, p := range source.Announcements() {
		list = append(list, unusable{Topic: safelog.Text(p.Topic), Entity: safelog.Text(p.Entity), Reason: safelog.Text(p.Reason)})
	}
	return list
}

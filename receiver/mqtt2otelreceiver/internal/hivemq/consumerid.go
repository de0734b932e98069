package hivemq

import (
	"encoding/base32"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Extension names an Enterprise Extension as its config does: kafka for mqtt-to-kafka-mapping.
type Extension string

// The extensions whose form of consumer ID is documented.
const (
	PubSub  Extension = "pubsub"
	Kinesis Extension = "kinesis"
	Kafka   Extension = "kafka"
	Bridge  Extension = "bridge"
	// PubSubOrKinesis is all that an ID can tell: the two make theirs in the same way.
	PubSubOrKinesis Extension = "pubsub_or_kinesis"
)

// Origin is what a consumer ID stands for. Parts that are not known are empty.
type Origin struct {
	Extension Extension `json:"extension,omitempty"`
	// EntryID is the id of a mapping, route or transformer, or the name of a bridge.
	EntryID string `json:"entry_id,omitempty"`
	Filter  string `json:"topic_filter,omitempty"`
}

const (
	kafkaPrefix = "kafka-extension_"
	// maxReadings bounds the ways in which an ID is split at its bars.
	maxReadings = 16
	// maxDecodedLength is that of the longest ID and filter that a config may have.
	maxDecodedLength = 2*maxValueLength + len("|")
)

var unpadded = base32.StdEncoding.WithPadding(base32.NoPadding)

// decodeID returns the "<entry id>|<topic filter>" in a base32 ID, or "" for any other ID.
func decodeID(id string) string {
	digits := strings.ToUpper(strings.TrimRight(id, "="))
	data, err := unpadded.DecodeString(digits)
	// The decoder forgives stray bits and lengths that no encoder writes.
	if err != nil || len(data) > maxDecodedLength || !utf8.Valid(data) || unpadded.EncodeToString(data) != digits {
		return ""
	}
	return string(data)
}

// readings returns what an ID can stand for by its form. There is more than
// one only if it holds several bars, since entry IDs and filters may have their own.
func readings(id, decoded string) []Origin {
	if mapping, ok := strings.CutPrefix(id, kafkaPrefix); ok && mapping != "" {
		return []Origin{{Extension: Kafka, EntryID: mapping}}
	}
	if splits := splitAtBars(decoded); len(splits) > 0 {
		return splits
	}
	if id == "" || id == "UNKNOWN" { // the broker's word for a missing ID
		return nil
	}
	return []Origin{{Extension: Bridge, EntryID: id}}
}

// splitAtBars prefers the splits that leave a valid filter.
func splitAtBars(text string) []Origin {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return nil
	}
	var all, valid []Origin
	for i := 1; i < len(text)-1 && len(all) < maxReadings; i++ {
		if text[i] != '|' {
			continue
		}
		origin := Origin{Extension: PubSubOrKinesis, EntryID: text[:i], Filter: text[i+1:]}
		all = append(all, origin)
		if topic.ValidateFilter(origin.Filter) == nil {
			valid = append(valid, origin)
		}
	}
	if len(valid) > 0 {
		return valid
	}
	return all
}

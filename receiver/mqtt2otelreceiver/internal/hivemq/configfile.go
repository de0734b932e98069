package hivemq

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

var entryElements = map[string]Extension{
	"mqtt-to-pubsub-mapping": PubSub,
	"mqtt-to-kinesis-route":  Kinesis,
	"mqtt-to-kafka-mapping":  Kafka,
	"bridge":                 Bridge,
}

// entryElement lists all that is read from a config. The files also hold
// passwords and keys, which stay out of reports by never being read.
type entryElement struct {
	ID            located   `xml:"id"`
	Name          located   `xml:"name"`
	Enabled       located   `xml:"enabled"`
	Filters       []located `xml:"mqtt-topic-filters>mqtt-topic-filter"`
	BridgeFilters []located `xml:"topics>topic>filter"`
	Connection    located   `xml:"pubsub-connection"`
	Region        located   `xml:"region"`
	Cluster       located   `xml:"cluster-id"`
}

// located is an element's trimmed text and its line.
type located struct {
	text string
	line int
}

// UnmarshalXML implements xml.Unmarshaler.
func (l *located) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	l.line, _ = decoder.InputPos()
	err := decoder.DecodeElement(&l.text, &start)
	l.text = strings.TrimSpace(l.text)
	return err
}

// parseConfig returns the entries of one file, or none if any of it is malformed.
func parseConfig(file string, content []byte) ([]*Entry, error) {
	decoder := xml.NewDecoder(withoutBOM(bytes.NewReader(content)))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil // decoded already, or the declaration would be unreadable
		}
		return charset.NewReaderLabel(label, input)
	}
	var entries []*Entry
	var parents []string
	for hasRoot := false; ; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			hasRoot = true
			name := token.Name.Local
			extension, isEntry := entryElements[name]
			if !isEntry || len(parents) == 0 || parents[len(parents)-1] != name+"s" {
				parents = append(parents, name)
				break
			}
			var element entryElement
			err = decoder.DecodeElement(&element, &token)
			entries = append(entries, element.entries(extension, file)...)
		case xml.EndElement:
			parents = parents[:len(parents)-1]
		}
		line, _ := decoder.InputPos()
		switch {
		case errors.Is(err, io.EOF) && hasRoot:
			return entries, nil
		case len(parents) > maxDepth:
			return nil, fmt.Errorf("elements nested more than %d deep", maxDepth)
		case err != nil:
			// The library's error quotes the text at fault, which may be a password.
			return nil, fmt.Errorf("malformed XML at line %d", line)
		}
	}
}

// entries gives one Entry for each consumer ID that the element makes.
func (e *entryElement) entries(extension Extension, file string) []*Entry {
	id, filters := e.ID, e.Filters
	if extension == Bridge {
		id, filters = e.Name, e.BridgeFilters
	}
	if id.text == "" {
		return nil
	}
	entry := Entry{
		Origin:   Origin{Extension: extension, EntryID: id.text},
		File:     file,
		Line:     id.line,
		Target:   e.target(),
		Disabled: strings.EqualFold(e.Enabled.text, "false") || e.Enabled.text == "0",
	}
	seen := map[string]bool{"": true}
	filters = slices.DeleteFunc(filters, func(filter located) bool {
		repeated := seen[filter.text]
		seen[filter.text] = true
		return repeated
	})
	if extension == Kafka || extension == Bridge {
		entry.matcher = &topic.Trie{}
		for i, filter := range filters {
			entry.Filters = append(entry.Filters, filter.text)
			if topic.ValidateFilter(filter.text) == nil {
				entry.matcher.Add(filter.text, i)
			}
		}
		return []*Entry{&entry}
	}
	entries := make([]*Entry, len(filters))
	for i, filter := range filters {
		entry.Filter, entry.FilterLine = filter.text, filter.line
		entries[i] = new(entry)
	}
	return entries
}

func (e *entryElement) target() string {
	switch {
	case e.Connection.text != "":
		return "pubsub-connection " + e.Connection.text
	case e.Region.text != "":
		return "region " + e.Region.text
	case e.Cluster.text != "":
		return "cluster-id " + e.Cluster.text
	}
	return ""
}

package hivemq

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

const (
	// maxValueLength bounds an entry's ID, its target and each of its filters, in bytes.
	maxValueLength = 4096
	// maxIndexSize bounds the memory of a Configs. An entry takes about entryCost
	// bytes beside its texts, and each level of a filter in a trie about levelCost.
	maxIndexSize = 64 << 20
	entryCost    = 384
	levelCost    = 320
	// fewFilters is the most that are tried one by one. Only more are worth the memory of a trie.
	fewFilters = 16
)

// Configs is an index of extension configs. It does not change once loaded.
type Configs struct {
	// byID has the entries of Kafka and Bridge. byDecodedID has those of the other extensions, whose IDs are base32.
	byID, byDecodedID map[string]*candidates
	// byEntryID has one of the entries of byDecodedID for each entry ID. It has no samples.
	byEntryID map[string]*Entry
	size      int
}

// candidates holds the entries that have one consumer ID, by their standing.
type candidates [neverRan + 1][]*Entry

func newConfigs() *Configs {
	return &Configs{byID: map[string]*candidates{}, byDecodedID: map[string]*candidates{}, byEntryID: map[string]*Entry{}}
}

func addCandidate(index map[string]*candidates, id string, entry *Entry) {
	if index[id] == nil {
		index[id] = &candidates{}
	}
	index[id][entry.standing()] = append(index[id][entry.standing()], entry)
}

// add indexes an Entry for each consumer ID that the element makes, or none if it passes a limit.
func (c *Configs) add(e *entryElement, file configFile) error {
	seen := map[string]bool{}
	e.filters = slices.DeleteFunc(e.filters, func(filter located) bool {
		repeated := seen[filter.text]
		seen[filter.text] = true
		return repeated
	})
	size, longest := e.measure()
	switch {
	case longest > maxValueLength:
		return fmt.Errorf("the entry at line %d has an ID, target or filter over the limit of %d bytes", e.id.line, maxValueLength)
	case size > maxIndexSize-c.size:
		return fmt.Errorf("the entry at line %d passes the limit of %d MiB of memory for all entries", e.id.line, maxIndexSize>>20)
	}
	c.size += size

	entry := Entry{
		Origin:     Origin{Extension: e.extension, EntryID: e.id.text},
		Type:       e.entryType,
		File:       file.path,
		Line:       e.id.line,
		Target:     e.target,
		Disabled:   strings.EqualFold(e.enabled.text, "false") || e.enabled.text == "0" || file.disabledBy != "",
		DisabledBy: file.disabledBy,
		Copy:       file.copy,
	}
	if e.hasOneConsumer() {
		c.addWhole(&entry, e.filters)
		return nil
	}
	for _, filter := range e.filters {
		c.addFilter(entry, filter)
	}
	return nil
}

// addFilter indexes one filter of an entry that has a consumer for each.
func (c *Configs) addFilter(entry Entry, filter located) {
	entry.Filter = filter.text
	entry.FilterLine = filter.line
	addCandidate(c.byDecodedID, entry.EntryID+"|"+entry.Filter, &entry)
	known := c.byEntryID[entry.EntryID]
	if entry.Copy != Sample && (known == nil || entry.standing() <= known.standing()) {
		c.byEntryID[entry.EntryID] = &entry
	}
}

// addWhole indexes an entry that has one consumer for all its filters.
func (c *Configs) addWhole(entry *Entry, filters []located) {
	if len(filters) > fewFilters {
		entry.matcher = &topic.Trie{}
	}
	for i, filter := range filters {
		entry.Filters = append(entry.Filters, filter.text)
		if entry.matcher != nil && topic.ValidateFilter(filter.text) == nil {
			entry.matcher.Add(filter.text, i)
		}
	}
	id := entry.EntryID
	if entry.Extension == Kafka {
		id = kafkaPrefix + id
	}
	addCandidate(c.byID, id, entry)
}

// hasOneConsumer reports whether one consumer ID stands for all the filters.
func (e *entryElement) hasOneConsumer() bool { return e.extension == Kafka || e.extension == Bridge }

// measure returns the memory that the element would take in the index, and its longest text.
func (e *entryElement) measure() (size, longest int) {
	size = entryCost + len(e.id.text) + len(e.target)
	longest = max(len(e.id.text), len(e.target))
	for _, filter := range e.filters {
		longest = max(longest, len(filter.text))
		// Either index holds a filter twice: in the entry, and in a key or the trie.
		size += 2 * len(filter.text)
		switch {
		case !e.hasOneConsumer():
			size += entryCost + len(e.id.text)
		case len(e.filters) > fewFilters:
			size += levelCost * (strings.Count(filter.text, "/") + 1)
		}
	}
	return size, longest
}

package statuspage

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// pageSize is the number of rows in a list of topics.
const pageSize = 100

// selection is the part of the topics that the reader asks for. It is kept in the URL's query.
type selection struct {
	// Topic is part of a topic, or an MQTT filter.
	Topic string
	// Rule narrows the blocks to one rule, and Cause further to one problem: that cause in Item.
	Rule, Item, Cause string
	// Page counts from 1.
	Page int
}

func parseSelection(query url.Values) selection {
	page, _ := strconv.Atoi(query.Get("page"))
	return selection{
		Topic: strings.TrimSpace(query.Get("topic")),
		Rule:  query.Get("rule"), Item: query.Get("item"), Cause: query.Get("cause"), Page: max(page, 1),
	}
}

// link is relative, so that it works behind a proxy that adds to the path.
func (s selection) link() string {
	query := url.Values{}
	for key, value := range map[string]string{"topic": s.Topic, "rule": s.Rule, "item": s.Item, "cause": s.Cause} {
		if value != "" {
			query.Set(key, value)
		}
	}
	if s.Page > 1 {
		query.Set("page", strconv.Itoa(s.Page))
	}
	return "?" + query.Encode() + "#topics"
}

// onPage returns the selection of another page.
func (s selection) onPage(page int) selection {
	s.Page = page
	return s
}

// Narrows reports whether anything is left out.
func (s selection) Narrows() bool { return s.Topic != "" || s.Rule != "" }

func (s selection) includes(rule string, b *blocking.Block) bool {
	return s.Rule == "" || s.Rule == rule && (s.Cause == "" || s.Cause == b.Why.Cause && s.Item == b.Item)
}

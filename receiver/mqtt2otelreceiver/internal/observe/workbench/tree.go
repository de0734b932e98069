package workbench

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/statuspage"
)

const (
	defaultChildren = 100
	maxChildren     = 1000
	maxBranches     = 64
)

type treeAnswer struct {
	// Branches is keyed by path. That is empty for the root, and otherwise ends with a slash.
	Branches map[string]branch `json:"branches"`
	// Topics counts those that fit the search.
	Topics          int  `json:"topics"`
	Full            bool `json:"full"`
	SubscribesToAll bool `json:"subscribes_to_all"`
}

type branch struct {
	Children []*child `json:"children"`
	More     bool     `json:"more"`
}

// child sums up the topics that go on from a branch with one level.
type child struct {
	Path string `json:"path"`
	// Topic and Unread, which counts keys, are set if there is only one topic.
	Topic       string    `json:"topic,omitempty"`
	Unread      int       `json:"unread"`
	Messages    int64     `json:"messages"`
	LastMessage time.Time `json:"last_message"`
	// These count topics.
	Topics    int `json:"topics"`
	Failing   int `json:"failing"`
	Unmatched int `json:"unmatched"`
	Silent    int `json:"silent"`
}

// tree lists the children of the branches that the parameters under name. It reads each topic once.
func (s *server) tree(r *http.Request) (treeAnswer, error) {
	query := r.URL.Query()
	answer := treeAnswer{Branches: map[string]branch{}, SubscribesToAll: s.SubscribesToAll}
	answer.Full, _ = s.Recent.Full()
	limit, err := numberParameter(r, "limit", defaultChildren, maxChildren)
	if err != nil {
		return answer, err
	}
	paths := query["under"]
	if len(paths) > maxBranches {
		return answer, refuse(http.StatusBadRequest, "under: may stand at most %d times", maxBranches)
	}
	pages := slices.Repeat([]page[string, child]{{limit: limit, compare: strings.Compare}}, len(paths))
	readers := newReaders(s.Rules())
	fits := statuspage.Search(query.Get("find"))
	show := query.Get("show")
	for t := range s.Recent.Topics() {
		if show == "failing" && !t.Failed || show == "unmatched" && !isUnmatched(&t, readers) || !fits(t.Topic) {
			continue
		}
		answer.Topics++
		for i, path := range paths {
			if !strings.HasPrefix(t.Topic, path) {
				continue
			}
			if row := pages[i].row(childPath(path, t.Topic)); row != nil {
				row.add(&t, readers)
			}
		}
	}
	for i, path := range paths {
		for at, row := range pages[i].rows {
			row.Path = pages[i].keys[at]
			s.finishChild(row, readers)
		}
		answer.Branches[path] = branch{Children: pages[i].rows, More: pages[i].hasMore}
	}
	return answer, nil
}

// childPath is a branch's path with the topic's next level, and with a slash if more levels follow.
func childPath(path, name string) string {
	slash := strings.IndexByte(name[len(path):], '/')
	if slash < 0 {
		return name
	}
	return name[:len(path)+slash+1]
}

func isUnmatched(t *recent.Summary, readers *readers) bool {
	return !t.Gave && !t.Failed && len(readers.of(t.Topic)) == 0
}

func (c *child) add(t *recent.Summary, readers *readers) {
	c.Topic = t.Topic
	c.Topics++
	c.Messages += t.Messages
	if t.Last.After(c.LastMessage) {
		c.LastMessage = t.Last.UTC()
	}
	switch {
	case t.Failed:
		c.Failing++
	case isUnmatched(t, readers):
		c.Unmatched++
	case !t.Gave:
		c.Silent++
	}
}

func (s *server) finishChild(c *child, readers *readers) {
	if c.Topics > 1 {
		c.Topic = ""
		return
	}
	if c.Failing+c.Unmatched > 0 {
		return
	}
	if t, found := s.Recent.Topic(c.Topic); found {
		c.Unread = len(readers.unread(&t))
	}
}

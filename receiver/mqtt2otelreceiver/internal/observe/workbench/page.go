package workbench

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

// viewTime bounds the time that one answer spends on running rules, to find unread keys.
const viewTime = 2 * time.Second

// page keeps the rows with the lowest keys out of any number, so that its memory depends only on the rows that are shown.
type page[K, R any] struct {
	limit   int
	compare func(a, b K) int

	keys []K
	rows []*R
	// hasMore is true once a key has found no room.
	hasMore bool
}

// row returns the row of a key, or nil if the key lies past the end of the page. A key that has left the page never returns to it.
func (p *page[K, R]) row(key K) *R {
	if len(p.keys) == p.limit && p.compare(key, p.keys[p.limit-1]) > 0 {
		p.hasMore = true
		return nil
	}
	at, found := slices.BinarySearchFunc(p.keys, key, p.compare)
	if found {
		return p.rows[at]
	}
	if len(p.keys) == p.limit {
		p.hasMore = true
		p.keys = p.keys[:p.limit-1]
		p.rows = p.rows[:p.limit-1]
	}
	p.keys = slices.Insert(p.keys, at, key)
	p.rows = slices.Insert(p.rows, at, new(R))
	return p.rows[at]
}

// numberParameter reads a number from 1 to most out of a request's query.
func numberParameter(r *http.Request, name string, fallback, most int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > most {
		return 0, refuse(http.StatusBadRequest, "%s: must be a number from 1 to %d", name, most)
	}
	return number, nil
}

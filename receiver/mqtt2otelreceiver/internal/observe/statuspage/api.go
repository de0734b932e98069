package statuspage

import (
	"bytes"
	"encoding/json"
	"io"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// apiStatus is the answer to GET /api/status, but for its list "rules". No list of the answer is null.
type apiStatus struct {
	Started       *time.Time    `json:"started"`
	Connection    apiConnection `json:"connection"`
	Consumers     []apiConsumer `json:"consumers"`
	Unmatched     []topicCount  `json:"unmatched"`
	FailingFiles  []apiFile     `json:"failing_files"`
	Announcements []unusable    `json:"unusable_announcements"`
}

type apiFile struct {
	File  string `json:"file"`
	Error string `json:"error"`
}

type apiConnection struct {
	Connected      bool     `json:"connected"`
	Endpoint       string   `json:"endpoint"`
	RefusedFilters []string `json:"refused_filters"`
}

// apiRule is a rule, but for its list "blocked".
type apiRule struct {
	Name             string     `json:"name"`
	Signal           string     `json:"signal"`
	Messages         int64      `json:"messages"`
	LastMessage      *time.Time `json:"last_message"`
	Deactivated      bool       `json:"deactivated"`
	DeactivatedItems []string   `json:"deactivated_items"`
	ItemsWithoutData []string   `json:"items_without_data"`
}

type apiBlock struct {
	Topic   string     `json:"topic"`
	Item    string     `json:"item"`
	Cause   string     `json:"cause"`
	Reason  string     `json:"reason"`
	Since   *time.Time `json:"since"`
	RetryAt *time.Time `json:"retry_at"`
}

type apiConsumer struct {
	Consumer    string `json:"consumer"`
	BufferBytes int64  `json:"buffer_bytes"`
	Dropped     int64  `json:"dropped"`
}

// writeStatus streams the answer, so that it takes little memory however many blocks it lists.
func writeStatus(out io.Writer, source *Source) {
	w := &jsonStream{out: out}
	w.open(newAPIStatus(source), "rules")
	for _, rule := range source.Rules() {
		w.open(newAPIRule(rule), "blocked")
		for b := range rule.Blocks() {
			if w.err != nil {
				return
			}
			w.add(newAPIBlock(showBlock(rule, b)))
		}
		w.close()
	}
	w.close()
	w.write([]byte("\n"))
}

func newAPIStatus(source *Source) apiStatus {
	connection := source.Connection()
	status := apiStatus{
		Started:       apiTime(source.Started),
		Announcements: unusableAnnouncements(source),
		Connection: apiConnection{
			Connected:      connection.Connected,
			Endpoint:       connection.Endpoint,
			RefusedFilters: append([]string{}, connection.RefusedFilters...),
		},
		Consumers:    []apiConsumer{},
		FailingFiles: []apiFile{},
		Unmatched:    source.Unmatched.list(newSearch("").fits).Newest,
	}
	for _, consumer := range source.Consumers() {
		row := apiConsumer{Consumer: consumer.Name, BufferBytes: consumer.Bytes, Dropped: consumer.Dropped}
		status.Consumers = append(status.Consumers, row)
	}
	for _, failure := range source.failingFiles() {
		status.FailingFiles = append(status.FailingFiles, apiFile{File: failure.File, Error: errorText(failure.Err)})
	}
	return status
}

func newAPIRule(stats *state.RuleStats) apiRule {
	rule := apiRule{
		Name:             stats.Rule,
		Signal:           stats.Signal.String(),
		Messages:         stats.Messages.Load(),
		LastMessage:      apiTime(lastMessage(stats)),
		ItemsWithoutData: itemsWithoutData(stats),
	}
	rule.Deactivated, rule.DeactivatedItems = deactivations(stats)
	return rule
}

func newAPIBlock(b shownBlock) apiBlock {
	return apiBlock{
		Topic: b.Topic, Item: b.Item, Cause: b.Why.Cause, Reason: b.Explanation(), Since: apiTime(b.Since), RetryAt: apiTime(b.RetryAt),
	}
}

// apiTime gives whole seconds in UTC, and nil for no time.
func apiTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Truncate(time.Second))
}

// jsonStream writes objects whose last member is a long list. After an error it writes nothing more.
type jsonStream struct {
	out io.Writer
	err error
	// needsComma is true if the open list has an element already.
	needsComma bool
}

// open writes a struct's fields, and starts one more member that is a list.
func (w *jsonStream) open(fields any, list string) {
	object := bytes.TrimSuffix(w.encode(fields), []byte("}"))
	w.write(append(object, `,"`+list+`":[`...))
	w.needsComma = false
}

func (w *jsonStream) add(element any) {
	w.write(w.encode(element))
	w.needsComma = true
}

// close ends the open list and its object.
func (w *jsonStream) close() {
	w.write([]byte("]}"))
	w.needsComma = true
}

// encode writes the comma that goes before an element, and returns the element's JSON.
func (w *jsonStream) encode(element any) []byte {
	if w.needsComma {
		w.write([]byte(","))
	}
	text, err := json.Marshal(element)
	if err != nil {
		w.err = err
	}
	return text
}

func (w *jsonStream) write(text []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(text)
	}
}

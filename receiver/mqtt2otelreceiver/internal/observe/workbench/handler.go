// Package workbench serves the views that show payloads and change blocks: topics, devices and the rule editor.
package workbench

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

//go:embed assets
var assets embed.FS

const (
	// maxRequest is the size of the largest body of a POST.
	maxRequest = 1 << 20
	// extraPolicy adds to the status page's. No script may turn text into markup, and no other site may frame the buttons.
	extraPolicy = "require-trusted-types-for 'script'; frame-ancestors 'none'"
)

// Source is what the workbench sees of a running receiver.
type Source struct {
	// Receiver is the component's ID.
	Receiver string
	// Config has the limits and the other keys under which rules are tried.
	Config          config.Rules
	SubscribesToAll bool
	Started         time.Time
	Connected       func() bool
	Recent          *recent.Store
	Rules           func() Rules
	// Between calls change between two batches of messages. It reports false if ctx ends first.
	Between func(ctx context.Context, change func()) bool
}

// Rules is the version of the rules that is at work.
type Rules struct {
	Program *program.Program
	// Stats has an entry for each of the program's rules.
	Stats    []*state.RuleStats
	Catalogs map[string]protocol.Catalog
}

type server struct {
	Source
	// trying has room for one, so that tries and drafts never take more than one core from delivery.
	trying chan struct{}
}

// Register adds the workbench's routes.
func Register(mux *http.ServeMux, source Source) {
	s := &server{Source: source, trying: make(chan struct{}, 1)}
	mux.HandleFunc("GET /workbench", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Add("Content-Security-Policy", extraPolicy)
		http.ServeFileFS(w, r, assets, "assets/index.html")
	})
	mux.HandleFunc("GET /workbench/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, assets, "assets/"+r.PathValue("name"))
	})
	mux.Handle("GET /api/receiver", route(s.receiver))
	mux.Handle("GET /api/topics", route(s.topics))
	mux.Handle("GET /api/tree", route(s.tree))
	mux.Handle("GET /api/devices", route(s.devices))
	mux.Handle("GET /api/draft", route(s.draft))
	mux.Handle("POST /api/try", route(s.try))
	mux.Handle("POST /api/unblock", route(s.unblock))
}

// refusal is an error that the client has caused, or can wait out.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return &refusal{status: status, text: fmt.Sprintf(format, args...)}
}

// route answers with a result as JSON, or with {"error": …}.
func route[T any](answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// An error from a write means that the client has gone.
		encoder := json.NewEncoder(safelog.JSONWriter{Out: w})
		result, err := answer(r)
		if err == nil {
			_ = encoder.Encode(result)
			return
		}
		status := http.StatusInternalServerError
		if refused, ok := errors.AsType[*refusal](err); ok {
			status = refused.status
		}
		w.WriteHeader(status)
		_ = encoder.Encode(map[string]string{"error": err.Error()})
	}
}

// readRequest decodes the body of a POST. shape is an example of it, for errors.
func readRequest(r *http.Request, into any, shape string) error {
	if new(http.CrossOriginProtection).Check(r) != nil {
		return refuse(http.StatusForbidden, "a page from another origin may not use the workbench")
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if mediaType != "application/json" {
		return refuse(http.StatusUnsupportedMediaType, "the request needs Content-Type: application/json")
	}
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxRequest))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		_, err = decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the request is too large: the limit is %d KiB", tooLarge.Limit>>10)
	}
	return refuse(http.StatusBadRequest, "the request must be one JSON object of the form %s", shape)
}

type receiverAnswer struct {
	ID        string    `json:"id"`
	Shard     string    `json:"shard,omitempty"`
	Connected bool      `json:"connected"`
	Started   time.Time `json:"started"`
	Now       time.Time `json:"now"`
}

func (s *server) receiver(*http.Request) (receiverAnswer, error) {
	return receiverAnswer{
		ID:        s.Receiver,
		Shard:     s.Rules().Program.Shard.Label(),
		Connected: s.Connected(),
		Started:   s.Started.UTC(),
		Now:       time.Now().UTC(),
	}, nil
}

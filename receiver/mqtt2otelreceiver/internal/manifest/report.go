package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// maxFindings bounds the errors, and the warnings, of one Report.
const maxFindings = 100

// Place is where a key was written. The zero Place is that of a key that was not.
type Place struct {
	file string
	line int
	key  string
}

// IsSet reports whether the key was written, with a value other than null.
func (p Place) IsSet() bool { return p.line > 0 }

func (p *Place) moveTo(place Place) { *p = place }

// Report collects what is wrong with a manifest, each finding once.
type Report struct {
	// Warnings name what is left out without changing the telemetry, and likely mistakes.
	Warnings         []string
	errors           []string
	steps, allowance int
	overspent        bool
}

// Errorf records what keeps the manifest from running.
func (r *Report) Errorf(at Place, format string, args ...any) {
	r.record(&r.errors, at, format, args)
}

// Warnf records what the user should know, though the manifest runs.
func (r *Report) Warnf(at Place, format string, args ...any) {
	// Past the limit, values are replaced by placeholders. Warnings about those would mislead.
	if !r.overspent {
		r.record(&r.Warnings, at, format, args)
	}
}

// Err returns the errors, one a line, or nil.
func (r *Report) Err() error {
	if len(r.errors) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.errors, "\n"))
}

// Failed reports whether there is an error.
func (r *Report) Failed() bool { return len(r.errors) > 0 }

// record escapes control characters in file names, keys and values, so that a finding is one line of plain text.
func (r *Report) record(findings *[]string, at Place, format string, args []any) {
	if len(*findings) == maxFindings {
		return
	}
	text := fmt.Sprintf(format, args...)
	// A repeated finding is not listed again, but costs steps, since aliases can repeat it millions of times.
	r.steps += stepsPerFinding + len(text)
	text = safelog.Text(text)
	if at.key != "" {
		text = safelog.Text(at.key) + ": " + text
	}
	if at.IsSet() {
		text = fmt.Sprintf("%s:%d: %s", safelog.Text(at.file), at.line, text)
	}
	if !slices.Contains(*findings, text) {
		*findings = append(*findings, text)
	}
}

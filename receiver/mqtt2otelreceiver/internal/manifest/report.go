package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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
	Warnings []string
	errors   []string
}

// Errorf records what keeps the manifest from running.
func (r *Report) Errorf(at Place, format string, args ...any) {
	r.errors = record(r.errors, at, fmt.Sprintf(format, args...))
}

// Warnf records what the user should know, though the manifest runs.
func (r *Report) Warnf(at Place, format string, args ...any) {
	r.Warnings = record(r.Warnings, at, fmt.Sprintf(format, args...))
}

// Err returns the errors, one a line, or nil.
func (r *Report) Err() error {
	if len(r.errors) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.errors, "\n"))
}

func record(findings []string, at Place, text string) []string {
	if at.key != "" {
		text = at.key + ": " + text
	}
	if at.IsSet() {
		text = fmt.Sprintf("%s:%d: %s", at.file, at.line, text)
	}
	if len(findings) == maxFindings || slices.Contains(findings, text) {
		return findings
	}
	return append(findings, text)
}

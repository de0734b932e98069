package ruletest

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// maxNotes is the most that are shown under the diff of a case.
const maxNotes = 5

// Runner runs test files, and counts their cases.
type Runner struct {
	// Load compiles the rules that a file names.
	Load func(Source) ([]explain.Receiver, error)
	// Report takes whole lines, which may quote messages.
	Report io.Writer
	// Update makes the runner write what the rules gave into each case that would fail.
	Update bool

	Passed, Failed, Updated int
}

// Run runs the cases of one file. A case that fails is no error.
func (r *Runner) Run(path string) error {
	raw, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	content, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(raw))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	f, err := parse(path, content)
	if err != nil {
		return err
	}
	for _, c := range f.cases {
		if c.expect == nil && !r.Update {
			return f.errorAt(c.node, "%s: the case has no expect; write one, or let --update do it", c.name)
		}
	}
	receivers, err := r.Load(f.source)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if !slices.ContainsFunc(receivers, func(r explain.Receiver) bool { return len(r.Program.Rules) > 0 }) {
		return fmt.Errorf("%s: there are no rules to test; check the paths under config or rule_files", path)
	}
	outdated, err := f.run(receivers)
	if err != nil {
		return err
	}
	r.Passed += len(f.cases) - len(outdated)
	if len(outdated) == 0 {
		fmt.Fprintf(r.Report, "✓ %s: %s\n", path, explain.Count(len(f.cases), "case"))
		return nil
	}
	r.describe(path, outdated)
	if !r.Update {
		r.Failed += len(outdated)
		return nil
	}
	if err := f.update(content, outdated, receivers); err != nil {
		r.Failed += len(outdated)
		return err
	}
	r.Updated += len(outdated)
	return nil
}

func (f *file) run(receivers []explain.Receiver) ([]outdatedCase, error) {
	var outdated []outdatedCase
	for i := range f.cases {
		c := &f.cases[i]
		var notes []string
		outputs := explain.NewTrial(receivers...).Run(c.messages, func(report *explain.Report) {
			if len(notes) < maxNotes {
				notes = append(notes, notesOn(report)...)
			}
		})
		diffs, err := c.diff(outputs)
		if err != nil {
			return nil, f.errorAt(c.node, "%s: %v", c.name, err)
		}
		if len(diffs) > 0 || c.expect == nil {
			outdated = append(outdated, outdatedCase{testCase: c, diffs: diffs, notes: notes})
		}
	}
	return outdated, nil
}

// notesOn says why a message, or a part of it, gave nothing.
func notesOn(report *explain.Report) (notes []string) {
	topic := report.Message.Topic
	if report.Unmatched != "" {
		notes = append(notes, fmt.Sprintf("%s: no rule matches this topic; %s", topic, report.Unmatched))
	}
	for _, section := range report.Sections {
		for _, step := range section.Steps {
			if step.Result != explain.Gave {
				note := fmt.Sprintf("%s: rule %s%s: %s: %s", topic, section.Rule, step.Element, step.Text, step.Detail)
				notes = append(notes, strings.TrimSuffix(note, ": "))
			}
		}
	}
	return notes
}

func (r *Runner) describe(path string, outdated []outdatedCase) {
	mark := "✗"
	if r.Update {
		mark = "→"
	}
	for _, o := range outdated {
		fmt.Fprintf(r.Report, "%s %s:%d: %s\n", mark, path, o.node.Line, o.name)
		for _, d := range o.diffs {
			for _, line := range d.lines() {
				fmt.Fprintln(r.Report, "    "+line)
			}
		}
		for _, note := range o.notes[:min(len(o.notes), maxNotes)] {
			fmt.Fprintln(r.Report, "    note:", safelog.Text(note))
		}
	}
}

// update writes the file, but only if all its cases then pass.
func (f *file) update(content string, outdated []outdatedCase, receivers []explain.Receiver) error {
	text, err := f.rewrite(content, outdated)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	rewritten, err := parse(f.path, text)
	if err == nil {
		outdated, err = rewritten.run(receivers)
	}
	if err != nil || len(outdated) > 0 {
		return fmt.Errorf("%s: cannot be updated in its layout; if cases share an expect through an anchor, remove those first", f.path)
	}
	return os.WriteFile(f.path, []byte(text), 0o600) // The file exists, and keeps its mode.
}

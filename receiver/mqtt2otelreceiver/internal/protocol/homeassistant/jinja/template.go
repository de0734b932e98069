// Package jinja runs the part of Jinja that devices use in their announcements, with Home Assistant's filters.
//
// Templates come from the broker and are not trusted. So the language has no loops, macros or includes,
// a template reaches nothing but the payload, and all work is charged to a budget.
package jinja

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	maxTemplateLength = 16 << 10
	// maxNesting bounds brackets and blocks inside each other.
	maxNesting = 64
	// maxTextLength bounds the text that a template builds.
	maxTextLength = 64 << 10
	// stepCost is the work of one operation, in the budget's units.
	stepCost = 16
	// tokenSize is about the memory that a compiled template takes for each token.
	tokenSize = 48
)

// ErrUndefined is the error of a template that computes with something undefined, such as a key that the payload lacks.
var ErrUndefined = errors.New("the template uses a value that is not defined")

var errTooLong = fmt.Errorf("the template builds more than %d bytes of text", maxTextLength)

// Template is a compiled template. It is immutable.
type Template struct {
	body []statement
	// only is set in place of body if the template is one expression, as nearly all are.
	only      expression
	variables int
	keys      []string
	size      int
}

// Compile returns an error for a template that is not valid, or that uses what this package does not run.
func Compile(source string) (*Template, error) {
	if len(source) > maxTemplateLength {
		return nil, fmt.Errorf("the template is longer than %d bytes", maxTemplateLength)
	}
	tokens, err := tokenize(strings.TrimSpace(source))
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens, slots: map[string]int{}}
	t := p.template()
	if p.err != nil {
		return nil, p.err
	}
	t.size = tokenSize * len(tokens)
	return t, nil
}

// Keys returns the keys of the first path into value_json that the template names, the outermost first.
func (t *Template) Keys() []string { return t.keys }

// Size estimates the bytes that the template takes beside its source.
func (t *Template) Size() int { return t.size }

// Payload is what a template reads.
type Payload interface {
	// Text is the variable value.
	Text() string
	// JSON is the variable value_json. Its root is absent if the payload is not JSON.
	JSON() *value.Document
}

// Result is what a template printed.
type Result struct {
	printed object
	// IsDummy is true if the result stands in for a key that the payload lacks, as an else or a default does.
	IsDummy bool
}

// Text returns the result as Home Assistant sees it: printed the way of Python, and trimmed.
func (r Result) Text() string { return strings.TrimSpace(r.printed.scalarText()) }

// Number returns the result if the template printed one number, and nothing else.
func (r Result) Number() (number value.Value, ok bool) {
	switch r.printed.kind {
	case integer:
		return value.NewInteger(r.printed.whole()), true
	case float:
		return value.NewDouble(r.printed.float()), true
	}
	return value.Value{}, false
}

// IsCopiedText reports whether the result is text out of the payload, and so not a number, a boolean or the template's own words.
func (r Result) IsCopiedText() bool { return r.printed.kind == text && r.printed.origin == fromPayload }

// Print returns a JSON scalar as Python prints it. That is how Home Assistant reads a setting that should be text.
func Print(scalar value.Value) string { return fromJSON(scalar).scalarText() }

// Renderer runs templates, and uses its memory again. The zero value is ready for use by one goroutine.
type Renderer struct {
	payload Payload
	budget  *value.Budget
	// err is the first failure. Evaluation goes on with undefined values, so that no step has to check for it.
	err       error
	variables []object

	// branch is the origin of the condition that chose the block at hand.
	branch origin
	// sawAbsent is true once a condition has depended on a key that the payload lacks.
	sawAbsent bool
	// output holds what was printed. pieces counts those that are not blank, last is the last of them, and printed their origin.
	output  []byte
	pieces  int
	last    object
	printed origin
}

// Render runs a template on a payload. No error holds text from the payload.
func (r *Renderer) Render(t *Template, payload Payload, budget *value.Budget) (Result, error) {
	r.payload = payload
	r.budget = budget
	r.err = nil
	if t.only != nil {
		result := r.printable(t.only(r))
		return Result{printed: result, IsDummy: result.origin == fromAbsence}, r.err
	}
	*r = Renderer{payload: payload, budget: budget, output: r.output[:0], variables: make([]object, t.variables)}
	r.run(t.body)
	result := r.last
	if r.pieces != 1 {
		result = newText(string(r.output))
	}
	return Result{printed: result, IsDummy: r.printed == fromAbsence || r.printed == fromTemplate && r.sawAbsent}, r.err
}

func (r *Renderer) run(body []statement) {
	for _, s := range body {
		if r.spend(stepCost) {
			s(r)
		}
	}
}

// printable turns a container into its text, and leaves a scalar as it is.
func (r *Renderer) printable(o object) object {
	if o.isContainer() {
		return newText(r.text(o)).from(o.origin)
	}
	return o
}

func (r *Renderer) print(o object) {
	o = r.printable(o)
	piece := o.scalarText()
	if !r.mayBuild(len(r.output) + len(piece)) {
		return
	}
	r.output = append(r.output, piece...)
	if strings.TrimSpace(piece) != "" {
		r.pieces++
		r.last = o
		r.printed = max(r.printed, o.chosenBy(r.branch).origin)
	}
}

// fail notes the first error, and returns the value that stands for it.
func (r *Renderer) fail(err error) object {
	if r.err == nil {
		r.err = err
	}
	return object{}
}

// spend charges work, and reports whether the template may go on.
func (r *Renderer) spend(units int) bool {
	if err := r.budget.Spend(units); err != nil {
		r.fail(err)
	}
	return r.err == nil
}

// mayBuild charges for a text that is about to be built.
func (r *Renderer) mayBuild(length int) bool {
	if length > maxTextLength {
		r.fail(errTooLong)
	}
	return r.spend(length)
}

// Package rewrite writes a manifest's NCalc expressions and templates as OTTL with the same meaning.
package rewrite

import (
	"fmt"
	"math"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/ncalc"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
)

// maxOutput bounds the OTTL of one expression, in bytes. Some functions repeat an argument, so it could grow fast.
const maxOutput = 32 << 10

// Scope is what the expressions of one rule can refer to, for one subscription.
type Scope struct {
	Report *manifest.Report
	// Uses collects what the expressions need from their rule.
	Uses *Uses
	// Filter is the subscription's topic filter.
	Filter    string
	Variables []manifest.Pair
	Mappings  []manifest.Mapping
	// Legacy reads templates as version 0.7 did.
	Legacy bool
	// Parameters are keyed by lower-case name.
	Parameters map[string]Value

	Cache *Cache

	// transformed is nil for the payload as it was sent.
	transformed *transformedPayload
}

// Uses is what a rule must set up for its expressions.
type Uses struct {
	// JSON is set if `data` must be the payload read as JSON.
	JSON bool
	// Vars holds the keys of `vars` that are read, with their values.
	Vars map[string]string
	// Mappings holds the names of the mappings that are read.
	Mappings map[string]bool
	// PatternSteps is what compiling the rule's patterns costs.
	PatternSteps int
}

// Expression rewrites an NCalc expression. It reports what is wrong with it, and then returns a placeholder.
func (s Scope) Expression(text manifest.Text) Value {
	r := rewriter{Scope: s, at: text.Place}
	return r.rewrite(r.parse(text.Value))
}

type rewriter struct {
	Scope
	at manifest.Place
}

func (r *rewriter) fail(format string, args ...any) Value {
	r.Report.Errorf(r.at, format, args...)
	return Literal("")
}

func (r *rewriter) parse(expression string) ncalc.Node {
	if !r.Report.Spend(r.at, stepsPerParsedByte*len(expression)) {
		return ncalc.Literal{Value: ""}
	}
	root, err := ncalc.Parse(expression)
	if err != nil {
		return ncalc.Literal{Value: r.fail("%v", err).constant}
	}
	return root
}

func (r *rewriter) rewrite(node ncalc.Node) Value {
	var v Value
	switch node := node.(type) {
	case ncalc.Literal:
		v = Literal(node.Value)
	case ncalc.Parameter:
		v = r.parameter(string(node))
	case ncalc.List:
		v = r.fail("a list can only stand after in")
	case ncalc.Call:
		v = r.call(node)
	case ncalc.Operation:
		v = r.operation(node)
	}
	if len(v.text) > maxOutput {
		return r.fail("the expression takes more than %d bytes in OTTL", maxOutput)
	}
	if !r.Report.Spend(r.at, stepsPerParsedByte+len(v.text)) {
		return Literal("")
	}
	return v
}

func (r *rewriter) rewriteAll(nodes []ncalc.Node) []Value {
	values := make([]Value, len(nodes))
	for i, node := range nodes {
		values[i] = r.rewrite(node)
	}
	return values
}

func (r *rewriter) parameter(name string) Value {
	if v, ok := r.Parameters[strings.ToLower(name)]; ok {
		return v
	}
	switch strings.ToLower(name) {
	case "pi":
		return Literal(math.Pi)
	case "e":
		return Literal(math.E)
	}
	return r.fail("there is no parameter [%s] here; put text in single quotes", name)
}

// fixed returns text that must be known before any message arrives.
func (r *rewriter) fixed(v Value, what string) string {
	text, ok := v.Fixed()
	if !ok {
		r.fail("%s must be text in quotes or a variable", what)
	}
	// Paths and patterns take work that grows with the square of their length.
	if !r.Report.Spend(r.at, len(text)*(stepsPerParsedByte+len(text))) {
		return ""
	}
	return text
}

// checked compiles a call, so that a bad pattern or time zone is reported where it was written.
func (r *rewriter) checked(v Value) Value {
	// After an error the call may hold a placeholder.
	if r.Report.Failed() || r.Cache.compiled[v.text] || !r.Report.Spend(r.at, stepsPerCompilation+StepsPerCompiledByte*len(v.text)) {
		return v
	}
	// A compiler keeps all that it has compiled, so each call gets its own.
	compiler := expr.NewCompiler(expr.NoTables, config.Default().Limits.PayloadDepth)
	_, err := compiler.Expression(config.Expression(v.text), expr.Scope{})
	r.Cache.compiled[v.text] = err == nil
	if err != nil {
		r.fail("%v", err)
	}
	return v
}

// checkedCall checks the options of a converter. It uses `payload` in place of subject, which may compile only inside its rule.
func (r *rewriter) checkedCall(result kind, converter string, subject Value, options ...Value) Value {
	r.checked(Call(converter, append([]Value{Path("payload")}, options...)...))
	return call(result, converter, append([]Value{subject}, options...)...)
}

// variable returns a name's first value, or its last.
func (r *rewriter) variable(name string, first bool) (Value, bool) {
	if !r.Report.Spend(r.at, len(r.Variables)) {
		return Value{}, false
	}
	var values []string
	for _, pair := range r.Variables {
		if pair.Key.Value == name {
			values = append(values, pair.Value.Value)
		}
	}
	if len(values) == 0 {
		return Value{}, false
	}
	key := name
	value := values[len(values)-1]
	if first && values[0] != value {
		key = name + " (first)"
		value = values[0]
	}
	key = ConfigKey(key)
	r.Uses.Vars[key] = value
	v := TextPath(fmt.Sprintf("vars[%q]", key))
	v.variable = &value
	return v, true
}

// ConfigKey makes a name fit to be a key in the Collector's config, which splits keys at "::".
func ConfigKey(name string) string {
	return strings.NewReplacer("%", "%25", ":", "%3A").Replace(name)
}

package manifest

import "go.yaml.in/yaml/v3"

// The work of reading and translating a manifest is bounded, since aliases, imports and subscription
// groups can multiply a small file. A step is about the cost of handling one byte.
const (
	// baseSteps is what any manifest may take. The rest grows with what its files spell out.
	baseSteps = 100_000_000
	// parseAllowance is the free steps for each byte of a file. They can be spent only on parsing it.
	parseAllowance = 64
	// Each byte of a key or value, up to longestCounted, raises the limit by these steps.
	decodeAllowance    = 200
	translateAllowance = 1200
	longestCounted     = 250
)

// The steps that reading takes.
const (
	stepsPerFile     = 10_000
	stepsPerFileName = 500
	stepsPerFileByte = 4
	// stepsPerIndicator pays for the YAML nodes that one of the characters ,:-?[{ can open.
	stepsPerIndicator = 400
	stepsPerValue     = 100
	stepsPerFinding   = 2000
)

// Spend counts steps before they are taken. Past the limit it reports an error and returns false.
// It also returns false once the report has no room for more errors.
func (r *Report) Spend(at Place, steps int) bool {
	if r.overspent || len(r.errors) == maxFindings {
		return false
	}
	r.steps += steps
	if r.steps > baseSteps+r.allowance {
		r.overspent = true
		r.Errorf(at, "the manifest is too large: with its aliases, imports and subscription groups written out, "+
			"it passes the limit of %d million steps for a manifest of its size; split it", (baseSteps+r.allowance)/1_000_000)
	}
	return !r.overspent
}

// writtenSize returns the bytes of the keys and values below a node. Comments and aliases count for nothing.
func writtenSize(node *yaml.Node) (size int) {
	if node.Kind == yaml.ScalarNode {
		return min(len(node.Value), longestCounted)
	}
	for _, child := range node.Content {
		size += writtenSize(child)
	}
	return size
}

// stepsToParse bounds the cost of the YAML parser, which cannot be stopped as it runs.
func stepsToParse(content []byte) int {
	steps := len(content) * stepsPerFileByte
	for _, char := range content {
		switch char {
		case ',', ':', '-', '?', '[', '{':
			steps += stepsPerIndicator
		}
	}
	return steps
}

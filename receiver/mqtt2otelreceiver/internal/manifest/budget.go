package manifest

// maxSteps bounds the work of reading and translating a manifest, since aliases, imports and
// subscription groups can multiply a small file. A step is about the cost of handling one byte.
const maxSteps = 100_000_000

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
	if r.steps += steps; r.steps > maxSteps {
		r.overspent = true
		r.Errorf(at, "the manifest is too large: with its aliases, imports and subscription groups written out, "+
			"it passes the limit of %d million steps; split it", maxSteps/1_000_000)
	}
	return !r.overspent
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

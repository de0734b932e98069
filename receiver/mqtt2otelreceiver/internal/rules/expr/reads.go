package expr

import (
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxReads bounds Reads.Paths. Past it, the whole payload counts as read.
const maxReads = 20_000

// Reads collects the parts of a payload that expressions read.
type Reads struct {
	// Paths start at data. All that lies below one counts as read, so an empty path stands for the whole payload.
	Paths [][]value.Step
	// loops has the path of what each level of for_each walks, or nil if that is no part of data.
	loops [maxLoops][]value.Step
}

func (r *Reads) add(path []value.Step) {
	if len(r.Paths) == maxReads {
		r.Paths = [][]value.Step{{}}
	}
	r.Paths = append(r.Paths, append([]value.Step{}, path...))
}

// addPath notes that an expression has followed steps from a root.
func (r *Reads) addPath(env *Env, from *root, steps []value.Step) {
	switch {
	case from.name == "data", from.name == "payload", from.name == "payload_bytes":
		r.add(steps)
	case from.loops > 0 && strings.HasSuffix(from.name, ".value"):
		level := len(env.Elements) - from.loops
		if r.loops[level] != nil {
			r.add(slices.Concat(r.loops[level], []value.Step{stepFor(env.Elements[level].Key)}, steps))
		}
	}
}

// noteQuery is for a converter such as JSONPath, which may read any part of the payload.
func (e *Env) noteQuery() {
	if e.Reads != nil {
		e.Reads.add(nil)
	}
}

// EvalLoop is Eval for what the next level of for_each walks. To walk a part of the payload is not yet to read all of it.
func (x *Expression) EvalLoop(env *Env) (value.Value, error) {
	reads := env.Reads
	if reads == nil {
		return x.Eval(env)
	}
	level := len(env.Elements)
	before := len(reads.Paths)
	collection, err := x.Eval(env)
	reads.loops[level] = nil
	hasMembers := collection.Kind() == value.List || collection.Kind() == value.Map && env.Payload.Dialect() == value.Exact
	if x.plain != nil && hasMembers && len(reads.Paths) == before+1 {
		reads.loops[level] = reads.Paths[before]
		reads.Paths = reads.Paths[:before]
	}
	return collection, err
}

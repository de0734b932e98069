package output

import (
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
)

// Source is a resource and a scope.
type Source struct {
	Resource, ScopeAttributes attribute.Key
	ScopeName, ScopeVersion   string
	// Size is an upper bound of the bytes that the attributes take in OTLP.
	Size int
}

// Origin is an interned Source, which is cheap to keep and compare.
type Origin = unique.Handle[Source]

func originSize(origin Origin) int {
	return 2*framing + origin.Value().Size + len(origin.Value().ScopeName) + len(origin.Value().ScopeVersion)
}

// origins holds, for each origin in a journal, the last batch whose size has it.
type origins map[Origin]*int

func (o origins) countedIn(origin Origin) *int {
	if o[origin] == nil {
		o[origin] = new(int)
	}
	return o[origin]
}

type (
	resourceData interface{ Resource() pcommon.Resource }
	scopeData    interface {
		Scope() pcommon.InstrumentationScope
	}
)

// grouping gives each resource and each scope one place in the pdata of any signal.
type grouping[R resourceData, S scopeData] struct {
	addResource func() R
	addScope    func(R) S
	resources   map[attribute.Key]R
	scopes      map[Origin]S
}

func newGrouping[R resourceData, S scopeData](addResource func() R, addScope func(R) S) *grouping[R, S] {
	return &grouping[R, S]{addResource: addResource, addScope: addScope, resources: map[attribute.Key]R{}, scopes: map[Origin]S{}}
}

func (g *grouping[R, S]) scope(origin Origin) S {
	scope, known := g.scopes[origin]
	if known {
		return scope
	}
	source := origin.Value()
	resource, known := g.resources[source.Resource]
	if !known {
		resource = g.addResource()
		source.Resource.Set(nil).CopyTo(resource.Resource().Attributes())
		g.resources[source.Resource] = resource
	}
	scope = g.addScope(resource)
	scope.Scope().SetName(source.ScopeName)
	scope.Scope().SetVersion(source.ScopeVersion)
	source.ScopeAttributes.Set(nil).CopyTo(scope.Scope().Attributes())
	g.scopes[origin] = scope
	return scope
}

package output

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// origins holds, for each origin in a journal, the last batch whose size has it.
type origins map[telemetry.Origin]*int

func (o origins) countedIn(origin telemetry.Origin) *int {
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
	scopes      map[telemetry.Origin]S
}

func newGrouping[R resourceData, S scopeData](addResource func() R, addScope func(R) S) *grouping[R, S] {
	return &grouping[R, S]{addResource: addResource, addScope: addScope, resources: map[attribute.Key]R{}, scopes: map[telemetry.Origin]S{}}
}

func (g *grouping[R, S]) scope(origin telemetry.Origin) S {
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

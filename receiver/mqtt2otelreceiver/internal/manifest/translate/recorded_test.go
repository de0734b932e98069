package translate

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// recordedCase is one of mqtt2otel's published examples, with the output that it gave there.
type recordedCase struct {
	Manifest     string
	ValidateOnly bool `json:"validate_only"`
	Messages     []struct{ Topic, Payload string }
	Expected     []struct {
		Metrics []recordedMetric
		Spans   []recordedSpan
		Logs    []struct {
			Body, Level, Category string
			Timestamp             time.Time
			Attributes            map[string]any
		}
	}
}

type recordedMetric struct {
	Name, Description, Unit, Type, Scope string
	ScopeVersion                         string         `json:"scope_version"`
	ScopeAttributes                      map[string]any `json:"scope_attributes"`
	Points                               []struct {
		Value      float64
		Attributes map[string]any
	}
}

type recordedSpan struct {
	Name, Kind, Status string
	Attributes         map[string]any
	Events             []struct {
		Name       string
		Attributes map[string]any
	}
}

func TestRecordedCases(t *testing.T) {
	folder := testenv.Path(t, "..", "shared", "data", "manifest-cases")
	paths, err := filepath.Glob(filepath.Join(folder, "*.json"))
	require.NoError(t, err)
	if len(paths) == 0 {
		t.Skipf("mqtt2otel's recorded examples are not in %s", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			var c recordedCase
			require.NoError(t, json.Unmarshal(content, &c))
			c.check(t)
		})
	}
}

func (c recordedCase) check(t *testing.T) {
	t.Helper()
	for _, line := range []string{version, brokers, connections} {
		if key, _, _ := strings.Cut(line, " "); !regexp.MustCompile("(?m)^" + key).MatchString(c.Manifest) {
			c.Manifest += "\n" + line
		}
	}
	r := start(t, c.Manifest)
	if c.ValidateOnly {
		return
	}
	for i, m := range c.Messages {
		got, want := r.send(m.Topic, m.Payload), c.Expected[i]
		assert.Zero(t, got.failures)
		// The recordings lack the zero point with which a counter opens.
		if len(got.points) == len(want.Metrics)+1 && got.points[0].kind == "sum" && got.points[0].value == 0 {
			got.points = got.points[1:]
		}
		require.Len(t, got.points, len(want.Metrics))
		for j, metric := range want.Metrics {
			metric.check(t, got.points[j])
		}
		require.Len(t, got.records, len(want.Logs))
		for j, log := range want.Logs {
			assert.Equal(t, record{log.Body, log.Level, log.Category, log.Timestamp, log.Attributes}, got.records[j])
		}
		spans := r.tickAt(defaultLateWait).spans
		require.Len(t, spans, len(want.Spans))
		for j, span := range want.Spans {
			span.check(t, spans[j])
		}
	}
}

// check allows for the differences in docs/reference/migration.md: repairs leave no mark, and no recorded parent or link was ever started.
func (s recordedSpan) check(t *testing.T, got ptrace.Span) {
	t.Helper()
	maps.DeleteFunc(s.Attributes, func(key string, _ any) bool { return strings.HasPrefix(key, "mqtt2otel_") })
	assert.Equal(t, []any{s.Name, s.Kind, s.Status, s.Attributes},
		[]any{got.Name(), got.Kind().String(), got.Status().Code().String(), got.Attributes().AsRaw()})
	assert.Zero(t, got.ParentSpanID())
	assert.Zero(t, got.Links().Len())
	require.Equal(t, len(s.Events), got.Events().Len())
	for i, event := range s.Events {
		assert.Equal(t, []any{event.Name, event.Attributes}, []any{got.Events().At(i).Name(), got.Events().At(i).Attributes().AsRaw()})
	}
}

func (m recordedMetric) check(t *testing.T, got point) {
	t.Helper()
	require.Len(t, m.Points, 1)
	assert.Equal(t, []string{m.Name, m.Description, m.Unit, m.Type}, []string{got.name, got.description, got.unit, got.kind})
	assert.InDelta(t, m.Points[0].Value, got.value, 1e-6*max(got.value, -got.value))
	assert.Equal(t, m.Points[0].Attributes, got.attributes)
	if m.Scope != "" {
		assert.Equal(t, fmt.Sprint(m.Scope, m.ScopeVersion, m.ScopeAttributes),
			fmt.Sprint(got.scope.Name(), got.scope.Version(), got.scope.Attributes().AsRaw()))
	}
}

package workbench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/recent"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// newSource is a receiver without rules that has had a message on each topic.
func newSource(topics ...string) Source {
	store := recent.NewStore()
	for _, topic := range topics {
		store.AddUnrouted(&message.Incoming{Message: message.Message{Topic: topic, Payload: `{"v": 1}`}})
	}
	rules := Rules{Program: &program.Program{Limits: config.Default().Limits}}
	return Source{Recent: store, Rules: func() Rules { return rules }}
}

func fleet(count int) Source {
	topics := make([]string, count)
	for i := range topics {
		topics[i] = fmt.Sprintf("tele/dev%06d/SENSOR", i)
	}
	return newSource(topics...)
}

func get(tb testing.TB, source Source, path string) gjson.Result {
	tb.Helper()
	status, answer := serve(source, httptest.NewRequest(http.MethodGet, path, nil))
	require.Equal(tb, http.StatusOK, status, answer.Raw)
	return answer
}

func TestTheTreeSumsUpEachLevel(t *testing.T) {
	source := newSource("a", "a/x", "a/y/1", "a/y/2", "a/y/2", "/b", "c/only/one")
	const fields = ".children.#.[path,topics,messages,topic]"
	answer := get(t, source, "/api/tree?under=&under=a/")
	assert.Equal(t, `[["/",1,1,"/b"],["a",1,1,"a"],["a/",3,4],["c/",1,1,"c/only/one"]]`, answer.Get("branches."+fields).Raw)
	assert.Equal(t, `[["a/x",1,1,"a/x"],["a/y/",2,3]]`, answer.Get("branches.a/"+fields).Raw)
	assert.Equal(t, `[["a/",2,3]]`, get(t, source, "/api/tree?under=&find=%2B/y/%23").Get("branches."+fields).Raw)
}

var fleetViews = []string{"/api/tree?under=&under=tele/", "/api/tree?under=tele/&find=dev0", "/api/topics?filter=tele/%2B/SENSOR&limit=100"}

func TestAViewAllocatesOnlyForItsRows(t *testing.T) {
	allocated := func(source Source, path string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		get(t, source, path)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	small := fleet(1000)
	large := fleet(100_000)
	for _, path := range fleetViews {
		// Under the race detector, pools drop buffers at random, so the least of several runs counts.
		least := min(allocated(large, path), allocated(large, path), allocated(large, path), allocated(large, path), allocated(large, path))
		assert.Less(t, least, 2*allocated(small, path), path)
	}
	branch := get(t, large, fleetViews[0]).Get("branches.tele/")
	assert.Equal(t, `[100,"tele/dev000099/",true]`, branch.Get("[children.#,children.99.path,more]").Raw)
	assert.Equal(t, `[100000,"tele/dev099999/SENSOR"]`, get(t, large, fleetViews[2]).Get("[total,topics.0.topic]").Raw)
}

// BenchmarkView measures one answer about 100,000 topics.
func BenchmarkView(b *testing.B) {
	source := fleet(100_000)
	for i, path := range fleetViews {
		b.Run(fmt.Sprint(i), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				get(b, source, path)
			}
		})
	}
}

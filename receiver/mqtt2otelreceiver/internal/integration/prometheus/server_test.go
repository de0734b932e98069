//go:build prometheus

// Package prometheus runs the built Collector between mosquitto and a real
// Prometheus, and checks what queries give.
package prometheus

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

const serverReady = "Server is ready to receive web requests"

// notFromRules is a matcher that leaves out the series of alerts and recording rules, which come at a time of their own.
const notFromRules = `__name__!~"ALERTS.*|.+:.+"`

// server is a Prometheus that keeps its address and its data through restarts.
type server struct {
	*testenv.Process
	t   *testing.T
	url string
}

// startServer runs one of the example configs, with each pair of replacements applied.
func startServer(t *testing.T, example string, replacements ...string) *server {
	t.Helper()
	config := readExample(t, example)
	replacements = append(replacements, "15s", "200ms", "alerts.yaml", examplePath(t, "alerts.yaml"))
	addr := testenv.FreeAddr(t)
	s := &server{t: t, url: "http://" + addr, Process: testenv.NewProcess(t, testenv.Path(t, "bin", "tools", "prometheus"),
		"--config.file", testenv.WriteFile(t, example, strings.NewReplacer(replacements...).Replace(config)),
		"--storage.tsdb.path", t.TempDir(),
		"--web.listen-address", addr,
		"--web.enable-otlp-receiver",
		"--scrape.discovery-reload-interval", "100ms",
	)}
	s.start()
	return s
}

func examplePath(t *testing.T, name string) string {
	t.Helper()
	return testenv.Path(t, "examples", "prometheus", name)
}

func readExample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(examplePath(t, name))
	require.NoError(t, err)
	return string(text)
}

func (s *server) start() {
	s.t.Helper()
	starts := len(s.LogLines(serverReady))
	s.Start()
	s.WaitLogCount(starts+1, serverReady)
}

// get calls the HTTP API, and fails the test if Prometheus reports an error.
func get[Data any](s *server, path string, query url.Values) Data {
	s.t.Helper()
	client := http.Client{Timeout: testenv.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(s.url + "/api/v1/" + path + "?" + query.Encode())
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, response.StatusCode, "%s: %s", query.Get("query"), body)
	var answer struct{ Data Data }
	require.NoError(s.t, json.Unmarshal(body, &answer))
	return answer.Data
}

// query evaluates an expression now.
func (s *server) query(expression string) model.Vector {
	s.t.Helper()
	return get[struct{ Result model.Vector }](s, "query", url.Values{"query": {expression}}).Result
}

// samples returns all that Prometheus has stored of one series.
func (s *server) samples(selector string) []model.SamplePair {
	s.t.Helper()
	series := get[struct{ Result model.Matrix }](s, "query", url.Values{"query": {selector + "[1d] offset -1h"}}).Result
	require.Len(s.t, series, 1, selector)
	return series[0].Values
}

// await waits until an expression gives one series, with the wanted value.
func (s *server) await(expression string, want float64) {
	s.t.Helper()
	s.awaitVector(expression, fmt.Sprint(want), func(got model.Vector) bool {
		return len(got) == 1 && math.Abs(float64(got[0].Value)-want) < 1e-6
	})
}

// awaitBy waits until an expression gives exactly the wanted series, which are keyed by one label.
func (s *server) awaitBy(label model.LabelName, expression string, want map[string]float64) {
	s.t.Helper()
	s.awaitVector(expression, fmt.Sprint(want), func(got model.Vector) bool {
		values := map[string]float64{}
		for _, series := range got {
			values[string(series.Metric[label])] = float64(series.Value)
		}
		return len(got) == len(want) && maps.Equal(values, want)
	})
}

// awaitData waits until an expression gives anything.
func (s *server) awaitData(expression string) {
	s.t.Helper()
	s.awaitVector(expression, "any series", func(got model.Vector) bool { return len(got) > 0 })
}

// awaitEnd waits until an expression gives nothing. That is well before a series would lapse by itself.
func (s *server) awaitEnd(expression string) {
	s.t.Helper()
	s.awaitVector(expression, "no series", func(got model.Vector) bool { return len(got) == 0 })
}

func (s *server) awaitVector(expression, want string, done func(model.Vector) bool) {
	s.t.Helper()
	var got model.Vector
	defer func() {
		if !done(got) {
			s.t.Logf("want: %s\ngot:  %s", want, got)
		}
	}()
	testenv.Wait(s.t, expression, func() bool {
		got = s.query(expression)
		return done(got)
	})
}

// rise is the exact increase of a series over the whole test. An anchored range does not extrapolate.
func rise(selector string) string {
	return "increase(" + selector + "[1h] anchored)"
}

// at pins a selector to a time.
func at(selector string, when time.Time) string {
	return fmt.Sprintf("%s @ %.3f", selector, float64(when.UnixMilli())/1000)
}

//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// counting is a rule file with a counter, named as its rule.
func counting(name, filter string) string {
	return fmt.Sprintf("metrics: [{name: %s, topics: [%q], items: [{name: %[1]s, type: counter}]}]\n", name, filter)
}

// latest returns the last value of a metric, or -1.
func latest(sink *testenv.Sink, name string) float64 {
	last := -1.0
	for _, point := range testenv.Points(sink.Metrics()) {
		if point.Name == name {
			last = point.Value
		}
	}
	return last
}

// editedSite is a Collector whose rule files change while equal messages flow on one topic.
type editedSite struct {
	t         *testing.T
	folder    string
	collector *testenv.Collector
	publisher *testenv.Publisher
	sent      int
}

func (s *editedSite) write(name, content string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o600))
}

// publishUntil keeps up the load until the log has so many lines with a text.
func (s *editedSite) publishUntil(count int, text string) {
	const burst = 50
	testenv.Wait(s.t, text, func() bool {
		s.publisher.SendEach(burst, func(int) message.Message { return message.Message{Topic: "n/one", Payload: "1", QoS: 1} })
		s.sent += burst
		return len(s.collector.LogLines(text)) >= count
	})
}

func TestEditsLoseNoMessageAndRunNoneTwice(t *testing.T) {
	const teams, rounds = 25, 4
	eachProtocol(t, func(t *testing.T, protocol string) {
		t.Helper()
		broker, sink := testenv.StartMosquitto(t, unlimitedQueue), testenv.StartSink(t)
		s := &editedSite{t: t, folder: t.TempDir(), publisher: testenv.NewPublisher(t, broker.Addr)}
		s.write("steady.yaml", counting("steady", "n/one"))
		s.collector = testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, protocol, "rule_files: ["+s.folder+"/*.yaml]"))

		loaded, wrong := 0, 0
		for round := range rounds {
			for team := range teams {
				name := fmt.Sprint("team", team)
				if (team+round)%teams == 0 {
					s.write(name+".yaml", "metrics: [{name: "+name+", topix: x}]")
					wrong++
					continue
				}
				s.write(name+".yaml", counting(name, fmt.Sprintf("%s/%d", name, round)))
				loaded++
			}
			s.write("steady.yaml", counting("steady", "n/one")+strings.Repeat("#\n", round+1))
			// The filter of the busy topic gets wider and narrower in turn.
			if round%2 == 0 {
				s.write("wide.yaml", counting("wide", "n/#"))
			} else {
				require.NoError(t, os.Remove(filepath.Join(s.folder, "wide.yaml")))
			}
			s.publishUntil(round+1, "Unsubscribed from filters")
			s.collector.WaitMetric(1, "rule_files_failing")
		}
		s.publisher.Publish("team0/3", "1")
		testenv.Wait(t, "an edited rule", func() bool { return latest(sink, "team0") == 1 })
		s.collector.Stop()
		assert.EqualValues(t, s.sent, latest(sink, "steady"))
		assert.Len(t, s.collector.LogLines("Connected to the broker"), 1)
		assert.Len(t, s.collector.LogLines("A file is wrong", "topix: is not a known key"), wrong)
		t.Logf("%d messages, %d good edits, %d bad ones", s.sent, loaded, wrong)
	})
}

// configMap keeps files as the kubelet does: each is a link through ..data, and that link is swapped for an update.
type configMap struct {
	t        *testing.T
	folder   string
	versions int
}

func (m *configMap) update(files map[string]string) {
	m.versions++
	version := fmt.Sprint("..2026_", m.versions)
	in := func(elem ...string) string { return filepath.Join(m.folder, filepath.Join(elem...)) }
	require.NoError(m.t, os.Mkdir(in(version), 0o700))
	for name, content := range files {
		require.NoError(m.t, os.WriteFile(in(version, name), []byte(content), 0o600))
	}
	require.NoError(m.t, os.Symlink(version, in("..data_tmp")))
	require.NoError(m.t, os.Rename(in("..data_tmp"), in("..data")))
	for name := range files {
		if _, err := os.Lstat(in(name)); err != nil {
			require.NoError(m.t, os.Symlink(filepath.Join("..data", name), in(name)))
		}
	}
}

func TestConfigMapChangesRulesAndTablesWithoutARestart(t *testing.T) {
	t.Parallel()
	const rules = `
tables: {assets: {file: assets.csv, key: id}}
metrics:
  - name: plugs
    topics: ["plug/{device}"]
    attributes_from: ['Lookup("assets", captures["device"], nil)']
    items: [{name: power, hold: 1h}]
`
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	mounted := &configMap{t: t, folder: t.TempDir()}
	mounted.update(map[string]string{"plugs.yaml": rules, "assets.csv": "id,site\nkiln,north\n"})
	collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, "rule_files: ["+mounted.folder+"/*.yaml]"))
	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.Send(message.Message{Topic: "plug/kiln", Payload: "40", QoS: 1, Retained: true})
	sink.WaitPoints(1)

	mounted.update(map[string]string{
		"plugs.yaml": rules, "assets.csv": "id,site\nkiln,south\n",
		"new.yaml": `metrics: [{name: new, topics: ["plug/kiln"], items: [{name: new}]}]`,
	})
	assert.Equal(t, "new", sink.WaitPoints(2)[1].Name, "the retained message is replayed to the new rule alone")
	collector.WaitLog("Read a table again")
	publisher.Publish("plug/kiln", "41")
	var sites []string
	for _, point := range sink.WaitPoints(5) {
		if point.Name == "power" {
			sites = append(sites, fmt.Sprint(point.Attributes["site"], " ", point.Value))
		}
	}
	assert.Equal(t, []string{"north 40", "south 41", "north 0"}, sites, "the last is the end of the old series")
}

func TestValidateFailsOnFilesThatTheStartWouldFailOn(t *testing.T) {
	t.Parallel()
	sink := testenv.StartSink(t)
	wrong := testenv.WriteFile(t, "wrong.yaml", "metrics:\n  - {name: r, topics: [t], items: [{name: v, value: dta}]}")
	for keys, want := range map[string]string{
		"rule_files: [" + wrong + "]":                           `wrong.yaml:2: rule "r": item "v": value`,
		"storage: file_storage\nrule_files: [" + wrong + "]":    `wrong.yaml:2: rule "r": item "v": value`,
		"tables: {t: {file: /missing.csv, key: id}}":            "/missing.csv",
		"endpoint: tls://localhost\ntls: {ca_file: /no/ca.pem}": "/no/ca.pem",
	} {
		output, status := testenv.RunCollector(t, "validate", "--config", testenv.WriteFile(t, "config.yaml", sink.Config(keys)))
		assert.Equal(t, 1, status, keys)
		assert.Contains(t, output, want)
	}
}

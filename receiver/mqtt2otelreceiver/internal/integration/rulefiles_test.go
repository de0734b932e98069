//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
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
	t         testing.TB
	folder    string
	collector *testenv.Collector
	publisher *testenv.Publisher
	sent      int
}

func (s *editedSite) write(name, content string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o600))
}

func (s *editedSite) publishBurst() {
	const burst = 50
	s.publisher.SendEach(burst, func(int) message.Message { return message.Message{Topic: "n/one", Payload: "1", QoS: 1} })
	s.sent += burst
}

// writeSlowly adds one line at a time, over more than the time between two looks.
func (s *editedSite) writeSlowly(name, content string) {
	file, err := os.Create(filepath.Join(s.folder, name))
	require.NoError(s.t, err)
	defer file.Close()
	pace := time.Tick(rulefile.LookInterval / 10)
	for line := range strings.Lines(content) {
		s.publishBurst()
		<-pace
		_, err := file.WriteString(line)
		require.NoError(s.t, err)
	}
}

// publishUntil keeps up the load until the log has so many lines with all of texts.
func (s *editedSite) publishUntil(count int, texts ...string) {
	testenv.Wait(s.t, fmt.Sprint(count, " log lines with ", texts), func() bool {
		s.publishBurst()
		return len(s.collector.LogLines(texts...)) >= count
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

		for round := range rounds {
			for team := range teams {
				name := fmt.Sprint("team", team)
				if team == round {
					s.write(name+".yaml", "metrics: [{name: "+name+", topix: x}]")
				} else {
					s.write(name+".yaml", counting(name, fmt.Sprintf("%s/%d", name, round)))
				}
			}
			// For most of this write, the file has only comments. To take it then would lose the steady counter.
			s.writeSlowly("steady.yaml", strings.Repeat("#\n", 12+round)+counting("steady", "n/one"))
			s.publishUntil(round+1, "Loaded a rule file", "steady.yaml")
			s.publishUntil(round+1, "A file is wrong", "topix: is not a known key")
			s.collector.WaitMetric(1, "rule_files_failing")

			// The filter of the busy topic gets wider and narrower in turn.
			replaced := `["n/one"]`
			if round%2 == 0 {
				s.write("wide.yaml", counting("wide", "n/#"))
			} else {
				require.NoError(t, os.Remove(filepath.Join(s.folder, "wide.yaml")))
				replaced = `["n/#"]`
			}
			s.publishUntil(round/2+1, "Unsubscribed from filters", replaced)
		}
		s.publisher.Publish("team0/3", "1")
		testenv.Wait(t, "an edited rule", func() bool { return latest(sink, "team0") == 1 })
		testenv.Wait(t, "every message", func() bool { return latest(sink, "steady") >= float64(s.sent) })
		s.collector.Stop()
		assert.EqualValues(t, s.sent, latest(sink, "steady"))
		assert.Len(t, s.collector.LogLines("Connected to the broker"), 1)
		assert.Len(t, s.collector.LogLines("A file is wrong", "topix"), rounds)
		t.Logf("%d messages", s.sent)
	})
}

// assetList is a table as a German Excel saves it. Each version moves every meter to another site.
func assetList(rows, version int) string {
	var text strings.Builder
	text.WriteString("\ufeffDevice_ID;site;line;model\r\n")
	for i := range rows {
		fmt.Fprintf(&text, "meter-%07d;Werk Köln-%d;line-%d;model-%08x\r\n", i, (i+version)%400, i%12, uint32(i)*2654435761)
	}
	return text.String()
}

// BenchmarkHalfAMillionRows gives the cost of a start with such a table, and of reading it again while messages flow.
func BenchmarkHalfAMillionRows(b *testing.B) {
	const rows = 500_000
	const rules = `tables: {assets: {file: %q, key: device_id}}
metrics: [{name: n, topics: ["n/{device}"], attributes_from: ['Lookup("assets", "meter-0000000")'], items: [{name: n}]}]`
	s := newSite(b)
	s.sink = testenv.StartCountingSink(b)
	edited := &editedSite{t: b, folder: s.dir, publisher: s.publisher}
	edited.write("assets.csv", assetList(rows, 0))
	s.collect(fmt.Sprintf(rules, filepath.Join(s.dir, "assets.csv")), s.storageArgs()...)
	edited.collector = s.collector
	start := s.collector.CPUTime()
	for version := 1; b.Loop(); version++ {
		edited.write("assets.csv", assetList(rows, version))
		edited.publishUntil(version, "Read a table again", fmt.Sprint(rows))
	}
	s.sink.WaitPoints(edited.sent)
	b.ReportMetric(start.Seconds(), "CPU-s/start")
	b.ReportMetric(float64(s.collector.PeakMemory())/mebibyte, "peak-MiB")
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

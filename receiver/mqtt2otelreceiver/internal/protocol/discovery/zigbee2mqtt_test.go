package discovery_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

// realEntity is an announcement of Zigbee2MQTT, read without the code under test.
type realEntity struct {
	StateTopic string `json:"state_topic"`
	Template   string `json:"value_template"`
	Unit       string `json:"unit_of_measurement"`
	Class      string `json:"device_class"`
	StateClass string `json:"state_class"`
	Category   string `json:"entity_category"`
	Options    []string
	On         json.RawMessage `json:"payload_on"`
	Off        json.RawMessage `json:"payload_off"`
	Device     struct {
		Name        string
		Identifiers []string
	}
}

// expected is a point, without its name.
type expected struct {
	device, unit string
	isTotal      bool
	value        float64
}

// realConversions has the units in the data that are not their class's common one.
var realConversions = map[string]struct {
	unit   string
	factor float64
}{
	"voltage mV": {"V", 0.001}, "current mA": {"A", 0.001}, "power kW": {"W", 1000}, "energy Wh": {"kWh", 0.001},
	"atmospheric_pressure kPa": {"hPa", 10},
}

var keyInTemplate = regexp.MustCompile(`^\{\{ value_json\["([^"]+)"\] \}\}$`)

func realAnnouncements(t *testing.T) []message.Message {
	t.Helper()
	path := testenv.Path(t, "..", "shared", "data", "zigbee2mqtt", "discovery.jsonl.xz")
	if _, err := os.Stat(path); err != nil {
		t.Skipf("Zigbee2MQTT's announcements are not in %s", path)
	}
	text, err := exec.Command("xz", "--decompress", "--stdout", path).Output()
	require.NoError(t, err)
	var messages []message.Message
	for line := range bytes.Lines(text) {
		var msg message.Message
		require.NoError(t, json.Unmarshal(line, &msg))
		messages = append(messages, msg)
	}
	return messages
}

// makeState chooses what an entity's key holds, unless another entity has, and returns the point that it should give.
func (e *realEntity) makeState(state map[string]json.RawMessage, key string, serial int) expected {
	want := expected{device: e.Device.Name}
	if e.On != nil {
		if state[key] == nil {
			state[key] = [...]json.RawMessage{e.On, e.Off}[serial%2]
		}
		if bytes.Equal(state[key], e.On) {
			want.value = 1
		}
		return want
	}
	if state[key] == nil {
		state[key] = fmt.Appendf(nil, "%d.5", serial%900)
	}
	_ = json.Unmarshal(state[key], &want.value) // If another entity has put a word there, this one counts as wrong.
	want.unit = unit.Respell(e.Unit)
	want.isTotal = e.StateClass == "total_increasing"
	if c, converts := realConversions[e.Class+" "+e.Unit]; converts {
		want.unit = c.unit
		want.value *= c.factor
	}
	return want
}

func TestRealAnnouncementsOfZigbee2MQTT(t *testing.T) {
	h := start(t, bothProtocols)
	states := map[string]map[string]json.RawMessage{}
	wanted := map[[2]string]expected{}
	for i, msg := range realAnnouncements(t) {
		msg.Received = h.now
		h.worker.Process(&msg)
		levels := strings.Split(msg.Topic, "/")
		if levels[1] != "sensor" && levels[1] != "binary_sensor" {
			continue
		}
		var e realEntity
		require.NoError(t, json.Unmarshal([]byte(msg.Payload), &e))
		// The other templates are those of texts.
		key := keyInTemplate.FindStringSubmatch(e.Template)
		if key == nil || e.Category == "config" || e.Class == "timestamp" {
			continue
		}
		if states[e.StateTopic] == nil {
			states[e.StateTopic] = map[string]json.RawMessage{}
		}
		wanted[[2]string{e.Device.Identifiers[0], levels[3]}] = e.makeState(states[e.StateTopic], key[1], i)
	}
	for topic, state := range states {
		payload, err := json.Marshal(state)
		require.NoError(t, err)
		h.worker.Process(&message.Message{Topic: topic, Payload: string(payload), Received: h.now})
	}

	total := len(wanted)
	kinds := map[string]string{}
	for metric := range output.EachMetric(output.Build(h.worker.Flush()).Metrics...) {
		isTotal := metric.Type() == pmetric.MetricTypeSum && metric.Sum().IsMonotonic()
		kind := fmt.Sprint(metric.Unit(), metric.Type(), isTotal)
		if earlier, known := kinds[metric.Name()]; known {
			assert.Equal(t, earlier, kind, metric.Name())
		}
		kinds[metric.Name()] = kind
		for _, point := range output.NumberPoints(metric).All() {
			attributes := point.Attributes().AsRaw()
			id := [2]string{fmt.Sprint(attributes["device_id"]), fmt.Sprint(attributes["entity"])}
			want := wanted[id]
			got := expected{fmt.Sprint(attributes["device"]), metric.Unit(), isTotal, want.value}
			if got == want && math.Abs(point.DoubleValue()-want.value) < 1e-6 {
				delete(wanted, id)
			}
		}
	}
	t.Logf("%d of %d are right, under %d names; these are not: %v", total-len(wanted), total, len(kinds), wanted)
	assert.Greater(t, total, 10_000)
	assert.LessOrEqual(t, len(wanted), total/200)
	for _, problem := range h.catalog().Problems() {
		assert.Contains(t, problem.Reason, "IDs in its topic", problem.Topic)
	}
}

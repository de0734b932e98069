package statuspage

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
)

func TestAPastedTopicIsFound(t *testing.T) {
	long := "long/" + strings.Repeat("ä", 700) + "/end"
	for _, test := range []struct{ topic, pasted string }{
		{"hall\u00a0a/temp", "hall\u00a0a/temp"},
		{"hall\u00a0a/temp", `hall\u00a0a/temp`},
		{"hall\u00a0a/temp", "hall a/temp"},
		{"hall\u00a0a/temp", "hall\u00a0a/+"},
		{"hall a/temp", "\ufeffhall\u00a0a/temp\u200b\n"},
		{`plant\tank`, `plant\tank`},
		{long, long},
		{long[:701], long[:701]},
	} {
		r := newRig(t, plugs)
		for _, topic := range []string{test.topic, "long/other"} {
			r.send(topic, "{}")
			r.unmatched.Add(topic)
		}
		for _, text := range []string{test.pasted, r.open("").topics("#blocks")[0]} {
			page := r.open("?topic=" + url.QueryEscape(text))
			assert.Len(t, page.topics("#blocks"), 1, text)
			assert.Len(t, page.topics("#unmatched"), 1, text)
		}
	}
}

func TestTheFilterTellsOfADeactivationThatCoversTheTopic(t *testing.T) {
	r := newRig(t, `metrics: [{name: plugs, topics: ["tele/+/SENSOR", "lab/#"], items: [{name: power}]}]`)
	r.consumers = []intake.ConsumerState{{Name: "plugs|tele/+/SENSOR"}, {Name: "plugs|lab/#"}}
	assert.NotContains(t, r.open("?topic=kiln").first("#blocks").text(), "deactivated")
	for _, device := range []string{"a", "b", "c", "d"} {
		r.send("tele/"+device+"/SENSOR", "{")
	}
	for text, covered := range map[string]bool{
		"tele/kiln/SENSOR": true, "kiln": true, "kiln/sens": true, "tele/kiln": true, "+/kiln/#": true, "lab/a/b": true,
		"tele/kiln/STATE": false, "stat/kiln/SENSOR": false, "stat/#": false, "tele/kiln/SENSOR/x": false,
	} {
		section := r.open("?topic=" + url.QueryEscape(text)).first("#blocks").text()
		assert.Equal(t, covered, strings.Contains(section, "Rule plugs is deactivated for all topics under"), text)
	}
}

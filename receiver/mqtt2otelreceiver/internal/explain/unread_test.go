package explain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

func TestUnreadListsTheNumbersThatNothingReads(t *testing.T) {
	const plug = `{"ts": 1773480400, "name": "kiln", "on": true, "E": {"P": 40, "V": 229}, "L": [{"a": 1, "b": 2}, {"a": 3, "b": 4}]}`
	all := []string{"ts", "E.P", "E.V", "L.0.a", "L.0.b", "L.1.a", "L.1.b"}
	for _, test := range []struct {
		name, keys, payload string
		want                []string
	}{
		{"a path", `items: [{name: p, value: 'data["E"]["P"] * 2'}, {flatten: 'data["L"]'}]`, plug, []string{"ts", "E.V"}},
		{"a time and an attribute", `timestamp: {value: 'data["ts"]'}, attributes: [{key: v, value: 'data["E"]["V"]'}],
			items: [{flatten: 'data["L"]'}]`, plug, []string{"E.P"}},
		{
			"a loop", `for_each: 'data["L"]', items: [{name: a, value: 'element.value["a"]'}]`,
			plug,
			[]string{"ts", "E.P", "E.V", "L.0.b", "L.1.b"},
		},
		{
			"a loop that chooses", `for_each: data, where: 'element.key == "a"', items: [{name: a, value: element.value}]`,
			`{"a": 1, "b": 1}`,
			[]string{"b"},
		},
		{
			"nested loops", `for_each: [data, element.value], where: 'element.key == 0', items: [{name: a, value: element.value}]`,
			`{"a": [1, 2], "b": [3]}`,
			[]string{"a.1"},
		},
		{"an index from the end", `items: [{name: a, value: 'data["a"][-1]'}]`, `{"a": [1, 2]}`, []string{"a.0"}},
		{"a key from the topic", `items: [{name: a, value: 'data[captures["key"]]'}]`, `{"a": 1, "b": 2}`, []string{"b"}},
		{"a rule that passes the message over", `where: 'topic == "other"', items: [{flatten: data}]`, plug, all},
		{"a misspelt key", `items: [{name: a, value: 'data["A"]'}]`, `{"a": 1}`, []string{"a"}},
		{"XML", `decode: {format: xml}, items: [{name: a, value: 'data["m"][0]["a"]'}]`, `<m><a>1</a><b>2</b><c>x</c></m>`, []string{"m.b"}},
		{"everything", `items: [{flatten: data}]`, plug, nil},
		{"a query", `items: [{name: a, value: 'JSONPath("$.ts")'}]`, plug, nil},
		{"the payload as text", `items: [{name: a, value: 'Len(payload)'}]`, plug, nil},
		{"a rule that fails as a whole", `attributes: [{key: k, value: 'data["none"]'}], items: [{name: p, value: 'data["ts"]'}]`, plug, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			file, err := rulefile.Parse("rules.yaml", `metrics: [{name: r, topics: ["t/{key}"], retained: ignore, `+test.keys+"}]")
			require.NoError(t, err)
			compiled, err := builtin.Compile(config.Default(), program.Settings{Files: []program.File{file}})
			require.NoError(t, err)
			unread := func(topic string) (keys []string) {
				msg := message.Message{Topic: topic, Payload: test.payload, Retained: true, Received: time.Unix(1773480400, 0)}
				for _, key := range Unread(compiled, msg, time.Now().Add(time.Hour)) {
					keys = append(keys, key.String())
				}
				return keys
			}
			assert.Equal(t, test.want, unread("t/a"))
			if test.payload == plug {
				assert.Equal(t, all, unread("unmatched"))
			}
		})
	}
}

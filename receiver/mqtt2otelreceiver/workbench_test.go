package mqtt2otelreceiver

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const strictPlugs = `
subscriptions: ["#"]
error_handling: {retry_after: 0}
lookups: {sites: [{from: kiln, to: "$5"}], unused: [{from: a, to: b}]}
metrics:
  - name: plugs
    topics: ["tele/{device}/SENSOR"]
    attributes: [{key: site, value: 'Lookup("sites", captures["device"], nil)', optional: true}]
    items: [{name: power, unit: W, value: 'data["E"]["Power"]'}]`

// bench is a receiver with its page, and a broker.
type bench struct {
	*harness
	*testenv.Publisher
	url string
}

func startBench(t *testing.T, page, keys string) *bench {
	t.Helper()
	broker := testenv.StartEmbedded(t)
	addr := testenv.FreeAddr(t)
	h := startHarness(t, "endpoint: "+broker.Endpoint+"\nstatus_page: {endpoint: "+addr+", "+page+"}"+keys)
	h.waitSubscribed()
	return &bench{harness: h, Publisher: testenv.NewPublisher(t, broker.Addr), url: "http://" + addr}
}

// ask makes a request. headers has pairs of a name and a value.
func (b *bench) ask(method, path, body string, headers ...string) (status int, answer string) {
	t := b.t
	t.Helper()
	request, err := http.NewRequest(method, b.url+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func (b *bench) get(path string) gjson.Result {
	b.t.Helper()
	status, answer := b.ask(http.MethodGet, path, "")
	require.Equal(b.t, http.StatusOK, status, answer)
	return gjson.Parse(answer)
}

// send publishes a message, and returns its topic's row once that has it.
func (b *bench) send(topic, payload string) (row gjson.Result) {
	b.t.Helper()
	path := "/api/topics?filter=" + url.QueryEscape(topic)
	before := b.get(path).Get("topics.0.messages").Int()
	b.Publish(topic, payload)
	testenv.Wait(b.t, "a message on "+topic, func() bool {
		row = b.get(path).Get("topics.0")
		return row.Get("messages").Int() > before
	})
	return row
}

// tryDraft tries what the editor starts from for a topic.
func (b *bench) tryDraft(topic string) (rules string, result gjson.Result) {
	b.t.Helper()
	draft := b.get("/api/draft?topic=" + url.QueryEscape(topic))
	status, answer := b.ask(http.MethodPost, "/api/try", draft.Get("{rules,messages}").Raw)
	require.Equal(b.t, http.StatusOK, status, answer)
	require.Equal(b.t, "[]", gjson.Get(answer, "errors").Raw, draft.Get("rules").Str)
	return draft.Get("rules").Str, gjson.Parse(answer)
}

func TestTheWorkbenchNeedsLoopbackOrAuth(t *testing.T) {
	for keys, isAllowed := range map[string]bool{
		"":                                     true,
		"endpoint: '127.0.0.1:80'":             true,
		"endpoint: '[::1]:80'":                 true,
		"endpoint: '0.0.0.0:80'":               false,
		"endpoint: ':80'":                      false,
		"endpoint: 'localhost.example.com:80'": false,
		"endpoint: ':80', auth: {authenticator: basicauth}": true,
	} {
		_, err := loadConfig(t, "status_page: {workbench: true, "+keys+"}"+someRules)
		if isAllowed {
			assert.NoError(t, err, keys)
		} else {
			assert.ErrorContains(t, err, "status_page.workbench: shows payloads, so it needs status_page.auth", keys)
		}
	}
}

func TestWithoutTheWorkbenchNoPayloadIsShown(t *testing.T) {
	b := startBench(t, "", strictPlugs)
	b.Publish("other/x", "hunter2")
	b.Publish("tele/kiln/SENSOR", `{"password": "hunter2"}`)
	b.waitAPI("tele/kiln/SENSOR")
	for _, path := range []string{"/", "/api/status"} {
		_, page := b.ask(http.MethodGet, path, "")
		assert.NotContains(t, page, "hunter2")
		assert.NotContains(t, page, "workbench")
	}
	for _, route := range []string{"GET /workbench", "GET /api/topics", "GET /api/devices", "POST /api/try", "POST /api/unblock"} {
		method, path, _ := strings.Cut(route, " ")
		status, _ := b.ask(method, path, "{}")
		assert.Equal(t, http.StatusNotFound, status, route)
	}
}

func TestTopicsHaveTheirLastMessageAndWhatItGave(t *testing.T) {
	b := startBench(t, "workbench: true", strictPlugs+"\nlimits: {payload_size: 100000}")
	row := b.send("tele/kiln/SENSOR", `{"E": {"Power": 40, "Voltage": 229}}`)
	assert.JSONEq(t, `{"payload": "{\"E\": {\"Power\": 40, \"Voltage\": 229}}", "unread": ["E.Voltage"], "failures": [],
		"points": [{"name": "power", "value": 40, "unit": "W", "attributes": {"device": "kiln", "site": "$5"}}]}`,
		row.Get(`{payload,unread,failures,"points":points.#.{name,value,unit,attributes}}`).Raw)
	assert.JSONEq(t, `[{"rule": "plugs", "item": "power", "cause": "absent"}]`,
		b.send("tele/oven/SENSOR", `{"E": {}}`).Get("failures.#.{rule,item,cause}").Raw)
	assert.JSONEq(t, `{"rules": [], "unread": ["wind"]}`, b.send("weather", `{"wind": 3}`).Get("{rules,unread}").Raw)
	assert.Equal(t, "/wA=", b.send("raw", "\xff\x00").Get("payload_base64").Str)
	assert.True(t, b.send("long", strings.Repeat("x", 70_000)).Get("payload_cut").Bool())
	assert.Contains(t, b.send("tele/huge/SENSOR", strings.Repeat("x", 100_001)).Get("failures.0.summary").Str, "limits.payload_size")

	first := b.get("/api/topics?filter=tele/+/SENSOR&limit=2")
	assert.Equal(t, `["tele/huge/SENSOR","tele/oven/SENSOR"]`, first.Get("topics.#.topic").Raw)
	rest := b.get("/api/topics?filter=tele/%23&before=" + first.Get("next").Raw)
	assert.JSONEq(t, `{"total": 3, "topic": ["tele/kiln/SENSOR"]}`, rest.Get("{total,next,topics.#.topic}").Raw)
	status, _ := b.ask(http.MethodGet, "/api/topics?filter=a/%23/b", "")
	assert.Equal(t, http.StatusBadRequest, status)
}

func TestUnblock(t *testing.T) {
	b := startBench(t, "workbench: true", strictPlugs)
	gives := func(device string) bool {
		return b.send("tele/"+device+"/SENSOR", `{"E": {"Power": 1}}`).Get("points.0").Exists()
	}
	unblock := func(body string, headers ...string) int {
		status, _ := b.ask(http.MethodPost, "/api/unblock", body, headers...)
		return status
	}
	b.send("tele/a/SENSOR", "{")
	b.send("tele/b/SENSOR", "{}")
	const onlyA = `{"rule": "plugs", "topic": "tele/a/SENSOR"}`
	assert.Equal(t, http.StatusForbidden, unblock(onlyA, "Origin", "http://other.example"))
	assert.Equal(t, http.StatusForbidden, unblock(onlyA, "Sec-Fetch-Site", "same-site"))
	assert.Equal(t, http.StatusUnsupportedMediaType, unblock(onlyA, "Content-Type", "text/plain"))
	assert.Equal(t, http.StatusBadRequest, unblock(`{"rule": "plugs", "topics": "tele/a/SENSOR"}`))
	assert.Equal(t, http.StatusNotFound, unblock(`{"rule": "plug"}`))
	assert.False(t, gives("a"))
	assert.Equal(t, http.StatusOK, unblock(onlyA, "Origin", b.url))
	assert.True(t, gives("a"))
	assert.False(t, gives("b"))

	for i := range 4 {
		b.send(fmt.Sprintf("tele/%d/SENSOR", i), "{")
	}
	assert.False(t, gives("a"))
	b.waitStatus("RecoverableError")
	assert.Equal(t, http.StatusOK, unblock(`{"rule": "plugs"}`))
	assert.True(t, gives("a") && gives("b") && gives("0"))
	b.waitStatus("StatusOK")
}

func TestADraftGivesWhatTheRunningRuleGaveAndChangesNothing(t *testing.T) {
	b := startBench(t, "workbench: true", strictPlugs)
	const fields = "points.#.{name,value,unit,attributes}"
	live := b.send("tele/kiln/SENSOR", `{"E": {"Power": 40}}`)
	b.send("tele/oven/SENSOR", "{}")
	b.waitAPI("tele/oven/SENSOR")
	testenv.WaitEqual(t, 1, b.metrics.DataPointCount)
	before := gjson.Get(b.api(), "rules").Raw

	rules, result := b.tryDraft("tele/kiln/SENSOR")
	assert.JSONEq(t, live.Get(fields).Raw, result.Get(fields).Raw)
	assert.NotContains(t, rules, "unused")
	_, result = b.tryDraft("tele/oven/SENSOR")
	assert.Equal(t, "absent", result.Get("failures.0.cause").Str)
	assert.Equal(t, before, gjson.Get(b.api(), "rules").Raw)
	assert.Equal(t, 1, b.metrics.DataPointCount())
}

func TestADraftBringsTheRowOfItsDevice(t *testing.T) {
	b := startBench(t, "workbench: true", `
tables: {meta: {topic: "{id}/meta", key: id}}
metrics: [{name: r, topics: ["{device}/power"], attributes_from: ['Lookup("meta", captures["device"], nil)'], items: [{name: power}]}]`)
	b.send("kiln/meta", `{"site": "north"}`)
	b.send("oven/meta", `{"site": "south"}`)
	b.send("kiln/power", "40")
	assert.Equal(t, `["kiln/meta","kiln/power"]`, b.get("/api/draft?topic=kiln/power").Get("messages.#.topic").Raw)
	_, result := b.tryDraft("kiln/power")
	assert.Equal(t, "north", result.Get("points.0.attributes.site").Str)
}

func TestAMessageThatNoRuleReadsGetsOneThatDoes(t *testing.T) {
	b := startBench(t, "workbench: true", strictPlugs)
	for _, test := range []struct{ topic, payload, want string }{
		{
			"weather/roof/report", `{"temp_c": 3, "energy_kwh": 21.5}`,
			`[["weather.temp",3,"Cel","gauge","roof"],["weather.energy",21.5,"kWh","total","roof"]]`,
		},
		{"home/hall/temperature", "21.5", `[["home.temperature",21.5,"gauge","hall"]]`},
		{"{x}/a", `{"a\"] + data[\"${env:HOME}$$'": 1}`, `[["x.a_data_env_home",1,"gauge","a"]]`},
		{"door", "it is open", `[]`},
	} {
		b.send(test.topic, test.payload)
		_, result := b.tryDraft(test.topic)
		assert.Equal(t, test.want, result.Get("points.#.[name,value,unit,type,attributes.device]").Raw)
		assert.Equal(t, test.want == "[]", result.Get("logs.0.body").Str == test.payload)
		assert.Equal(t, "[]", result.Get("unread").Raw)
	}
}

func TestARuleFileIsDraftedInItsLatestVersion(t *testing.T) {
	rules := func(name string) string { return "metrics: [{name: r, topics: [t], items: [{name: " + name + "}]}]" }
	path := testenv.WriteFile(t, "rules.yaml", rules("old"))
	b := startBench(t, "workbench: true", "\nrule_files: ["+path+"]")
	assert.Equal(t, "old", b.send("t", "1").Get("points.0.name").Str)
	require.NoError(t, os.WriteFile(path, []byte(rules("new")), 0o600))
	testenv.Wait(t, "the new rule", func() bool { return b.send("t", "1").Get("points.0.name").Str == "new" })
	_, result := b.tryDraft("t")
	assert.Equal(t, "new", result.Get("points.0.name").Str)
}

func TestTheDraftOfEachProfileGivesWhatTheProfileGave(t *testing.T) {
	b := startBench(t, "workbench: true", "\nprofiles: [all]\nsubscriptions: ['#']")
	paths, err := filepath.Glob("internal/profiles/builtin/*/messages.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		samples, err := os.ReadFile(path)
		require.NoError(t, err)
		for msg, err := range messages.Read(bytes.NewReader(samples)) {
			require.NoError(t, err)
			if strings.HasPrefix(msg.Topic, "$") {
				continue // The broker lets no client publish there.
			}
			live := b.send(msg.Topic, msg.Payload)
			if live.Get("rules.0").Exists() {
				_, result := b.tryDraft(msg.Topic)
				assert.Subset(t, live.Get("points.#.name").Value(), result.Get("points.#.name").Value(), msg.Topic)
				assert.Equal(t, live.Get("points.0").Exists(), result.Get("points.0").Exists(), msg.Topic)
			}
		}
	}
}

func TestDiscoveredDevicesShowAsRead(t *testing.T) {
	b := startBench(t, "workbench: true", "\ndiscovery: {home_assistant: {}}")
	// The value comes before its announcement, as retained messages may.
	b.Send(message.Message{Topic: "z/leak", Payload: `{"t": 21.5}`, Retained: true, QoS: 1})
	b.send("homeassistant/sensor/leak/t/config", `{"device_class": "temperature", "unit_of_measurement": "°C", "state_topic": "z/leak",
		"value_template": "{{ value_json.t }}", "expire_after": 60, "device": {"identifiers": ["0x1"], "name": "Cellar"}}`)
	b.send("z/other", `{"t": 1}`)
	assert.Equal(t, `[["z/other",[],["t"]],["homeassistant/sensor/leak/t/config",["home_assistant"],[]],["z/leak",["home_assistant"],[]]]`,
		b.get("/api/topics").Get("topics.#.[topic,rules.#.name,unread]").Raw)

	assert.Equal(t, "sensor.temperature", b.send("z/leak", `{"t": 22}`).Get("points.0.name").Str)
	assert.Equal(t, `[["Cellar","0x1",[["device.info",1],["sensor.temperature",22]]]]`,
		b.get("/api/devices").Get("devices.#.[name,id,points.#.[name,value]]").Raw)
}

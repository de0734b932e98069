package statuspage

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
)

func TestTheAPI(t *testing.T) {
	r := newRig(t, `
metrics: [{name: plugs, topics: "tele/+", items: [{name: power, value: 'data["power"]'}],
  error_handling: {blocked_topic_limit: 0, retry_after: 0, log_message_details: true}}]
logs: [{name: events, topics: "log/+", decode: {format: json}, body: 'data["text"]',
  error_handling: {blocked_topic_limit: 0, retry_after: 1m, log_message_details: false}}]`)
	r.consumers = []intake.ConsumerState{{Name: "plugs|tele/+", Bytes: 7, Dropped: 2}}
	r.send("tele/kiln", `{"Power": 1}`)
	r.send("log/door", `{`)
	r.unmatched.Add("other")
	assert.JSONEq(t, `{
	"started": "2026-03-14T10:20:00Z",
	"connection": {"connected": true, "endpoint": "tcp://broker:1883", "refused_filters": []},
	"rules": [
	  {"name": "plugs", "signal": "metrics", "messages": 1, "last_message": "2026-03-14T10:20:00Z",
	   "deactivated": false, "items_without_data": [], "deactivated_items": ["power"],
	   "blocked": [{"topic": "tele/kiln", "item": "power", "cause": "absent", "reason": "data[\"power\"] is absent: did you mean \"Power\"?",
	                "since": "2026-03-14T10:20:00Z", "retry_at": null}]},
	  {"name": "events", "signal": "logs", "messages": 1, "last_message": "2026-03-14T10:20:00Z",
	   "deactivated": true, "items_without_data": [], "deactivated_items": [],
	   "blocked": [{"topic": "log/door", "item": "", "cause": "decode",
	                "reason": "the payload does not decode; check the size of the sender's buffer",
	                "since": "2026-03-14T10:20:00Z", "retry_at": "2026-03-14T10:21:00Z"}]}],
	"consumers": [{"consumer": "plugs|tele/+", "buffer_bytes": 7, "dropped": 2}],
	"failing_files": [], "unusable_announcements": [],
	"unmatched": [{"topic": "other", "messages": 1}]}`, r.get("api/status"))
}

func TestAWrongRuleFileIsShown(t *testing.T) {
	r := newRig(t, plugs)
	r.files = []rulefile.Failure{{File: "rules/a.yaml", Err: errors.New("rules/a.yaml:3: topix: is not a known key here")}}
	assert.Contains(t, r.open("").first("article").text(), "rules/a.yaml:3: topix")
	assert.Contains(t, r.get("api/status"), `"failing_files":[{"file":"rules/a.yaml","error":"rules/a.yaml:3: topix`)
}

func TestWhatIsWrongComesFirst(t *testing.T) {
	r := newRig(t, "error_handling: {retry_after: 5m}\n"+plugs)
	page := r.open("")
	assert.Equal(t, "Waiting for the first message", page.first("h1").text())
	assert.Equal(t, []string{"note Rule plugs has had no message yet"}, page.headlines())

	r.send("fridge", `{"power": 1}`)
	page = r.open("")
	assert.Equal(t, "The receiver is working", page.first("h1").text())
	assert.Empty(t, page.headlines())

	r.send("kiln", `{}`)
	r.now = r.now.Add(2 * time.Minute)
	page = r.open("")
	assert.Equal(t, "1 problem needs attention", page.first("h1").text())
	assert.Contains(t, page.first("article").text(), "optional: true")
	assert.Contains(t, page.first("#blocks").text(), "2 minutes ago Tries again in 3 minutes")

	r.consumers = []intake.ConsumerState{{Name: "plugs|#", Dropped: 1200, DroppedBy: map[string]int64{"payload_size": 1200}}}
	r.connection.Connected, r.connection.RefusedFilters = false, []string{"#"}
	r.health.Set(health.Connection, errors.New("check that the broker runs"))
	r.stall = delivery.Stall{Since: r.now.Add(-time.Minute), Err: errors.New("connection refused")}
	for _, topic := range []string{"a", "b", "c", "d"} {
		r.send(topic, "{")
	}
	page = r.open("")
	assert.Equal(t, []string{
		"outage The receiver is not connected to the broker",
		"outage The broker refuses 1 subscription",
		"outage The pipeline has taken no data for 60 seconds",
		"outage Rule plugs is deactivated for all topics",
		"warning Rule plugs has lost 1,200 messages with too large a payload",
		"warning Item power of rule plugs is blocked on 1 topic",
	}, page.headlines())
	for i, advice := range []string{
		"check that the broker runs", "access rules", "connection refused", "deactivate_rules: false", "limits.payload_size",
	} {
		assert.Contains(t, page.all("article")[i].text(), advice)
	}
	assert.Equal(t, []string{"a", "b", "c", "d"}, r.open(page.link("Show all 4")).topics("#blocks"))
}

func TestTheWiderOfTwoProblemsComesFirst(t *testing.T) {
	r := newRig(t, plugs)
	r.send("a", "{")
	r.send("b", "{}")
	r.send("c", "{}")
	assert.Equal(t, []string{"warning Item power of rule plugs is blocked on 2 topics", "warning Rule plugs is blocked on 1 topic"},
		r.open("").headlines())
}

func TestAnExportIsAProblemOnlyWhenItTakesLong(t *testing.T) {
	r := newRig(t, plugs)
	r.send("fridge", `{"power": 1}`)
	r.stall.Since = r.now
	assert.Empty(t, r.open("").headlines())
	r.now = r.now.Add(slowPipeline)
	assert.Equal(t, []string{"outage The pipeline has taken no data for 5 seconds"}, r.open("").headlines())
}

func TestLossesThatBlockNothingAreShown(t *testing.T) {
	r := newRig(t, `
limits: {series: 1}
error_handling: {block_topics: false}
metrics: [{name: r, topics: "{device}", items: [{name: i, type: counter, value: data}]}]`)
	r.send("a", "1")
	r.send("b", "1")
	r.send("a", "-1")
	assert.Equal(t, []string{
		"warning Rule r lost a series at the limit (1 time)",
		"note Item i of rule r has had 1 failure with the cause negative",
	}, r.open("").headlines())
	assert.Contains(t, r.open("").first("#rules").text(), "Skipped: series_limit 1")
}

func TestADeactivationOutlivesItsBlocks(t *testing.T) {
	r := newRig(t, `
limits: {blocked_topics: 1}
error_handling: {blocked_topic_limit: 0, deactivate_rules: false}
metrics: [{name: plugs, topics: "#", items: [{name: power, value: 'data["power"]'}, {name: volts, value: 'data["volts"]'}]}]`)
	r.send("a", `{"volts": 230}`)
	r.send("b", "{")
	assert.Equal(t, []string{"outage Item power of rule plugs is deactivated for all topics", "warning Rule plugs is blocked on 1 topic"},
		r.open("").headlines())
}

func blockMany(r *rig, n int) (topics []string) {
	for i := range n {
		topics = append(topics, fmt.Sprintf("tele/plug-%d/SENSOR", i))
		r.send(topics[i], "{}")
	}
	return topics
}

func TestTenThousandBlocksMakeAShortPage(t *testing.T) {
	r := newRig(t, neverDeactivated+plugs)
	topics := blockMany(r, 10_000)
	assert.Len(t, r.status().Rules[0].Blocked, len(topics))
	assert.Less(t, len(r.get("")), 100<<10)
	assert.Equal(t, []string{"warning Item power of rule plugs is blocked on 10,000 topics"}, r.open("").headlines())
	assert.Equal(t, topics[len(topics)-pageSize:], r.open(r.open("").link("Last")).topics("#blocks"))
	assert.Equal(t, []string{"tele/plug-9099/SENSOR"}, r.open(r.open("?topic=plug-90").link("Last")).topics("#blocks")[10:])
}

func TestThePagesReachEveryBlock(t *testing.T) {
	r := newRig(t, neverDeactivated+plugs)
	topics := blockMany(r, 3*pageSize+1)
	var seen []string
	for link := "?"; link != ""; {
		page := r.open(link)
		seen, link = append(seen, page.topics("#blocks")...), page.link("Next")
	}
	assert.Equal(t, topics, seen)

	for page, first := range map[string]int{"-1": 0, "x": 0, "2": pageSize, "99999999999999999999": 3 * pageSize} {
		assert.Equal(t, topics[first], r.open("?page=" + page).topics("#blocks")[0], page)
	}
}

func TestTheFilter(t *testing.T) {
	r := newRig(t, neverDeactivated+plugs)
	all := []string{"tele/Kiln/SENSOR", "tele/kiln/STATE", "stat/fridge/SENSOR", "a b&c=d"}
	for _, topic := range all {
		r.send(topic, "{}")
		r.unmatched.Add(topic)
	}
	for filter, want := range map[string][]string{
		"": all, "KILN": all[:2], "+/+/SENSOR": {all[0], all[2]}, "tele/#": all[:2], "b&c=": all[3:], "tele/#/x": nil, "oven": nil,
	} {
		page := r.open("?topic=" + url.QueryEscape(filter+" "))
		assert.Equal(t, want, page.topics("#blocks"), filter)
		assert.ElementsMatch(t, want, page.topics("#unmatched"), filter)
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = "\"'></code><img src=x onerror=alert(1)><script>{{.}}`&amp;"
	pageWith := func(text string) element {
		r := newRig(t, `metrics: [{name: r, topics: "#", items: [{flatten: data, type: counter}, {name: i, value: 'data["text"]'}]}]`)
		r.send(text, fmt.Sprintf(`{%q: -1, "text": %[1]q}`, text))
		r.unmatched.Add(text)
		r.stall.Err = errors.New(text)
		assert.Equal(t, text, r.status().Rules[0].Blocked[0].Topic)
		assert.NotContains(t, r.get("?rule=r&item="+url.QueryEscape(text)+"&cause="+url.QueryEscape(text)), "<img")
		return r.open("?topic=" + url.QueryEscape(text))
	}
	page := pageWith(markup)
	assert.Len(t, page.all("*"), len(pageWith("plain").all("*")))
	assert.Equal(t, []string{markup, markup}, page.topics("#blocks"))
	assert.Equal(t, []string{markup}, page.topics("#unmatched"))
	assert.Equal(t, markup, page.first("input").attr("value"))
}

func TestInvisibleCharactersAreSpelledOut(t *testing.T) {
	r := newRig(t, plugs)
	r.send("a\u202eb\u009b\xff", "{}")
	assert.Equal(t, []string{`a\u202eb\u009b\xff`}, r.open("").topics("#blocks"))
	assert.Equal(t, `a\u202eb\u009b\xff`, r.status().Rules[0].Blocked[0].Topic)
}

func TestDetailsOffKeepsTheMessageOut(t *testing.T) {
	const marker = "s3cret"
	for _, test := range []struct{ keys, payload string }{
		{`decode: {format: xml}, items: [{name: i}]`, `<M></a>`},
		{`items: [{name: i, value: 'data["s3CRET"]'}]`, `{"M":1}`},
		{`items: [{name: i}]`, `"M"`},
		{`items: [{name: i, value: 'user_properties["k"]'}]`, `1`},
		{`for_each: 'Duration(data)', items: [{name: i}]`, `"M"`},
		{`timestamp: {value: data}, items: [{name: i, value: 1}]`, `"M"`},
		{`items: [{flatten: data, type: counter}]`, `{"M":-1}`},
	} {
		for _, details := range []bool{true, false} {
			const rule = `metrics: [{name: r, topics: "#", error_handling: {log_message_details: %v, blocked_topic_limit: 0}, %s}]`
			r := newRig(t, fmt.Sprintf(rule, details, test.keys))
			r.send("t", strings.ReplaceAll(test.payload, "M", marker), message.UserProperty{Key: "k", Value: marker})
			require.Len(t, r.status().Rules[0].Blocked, 1, test.keys)
			for _, link := range []string{"", "api/status"} {
				assert.Equal(t, details, strings.Contains(r.get(link), marker), "/%s with %s", link, test.keys)
			}
		}
	}
}

func TestAnErrorLosesTheSecretsInItsURLs(t *testing.T) {
	r := newRig(t, plugs)
	r.stall = delivery.Stall{Since: r.now, Err: errors.New(
		`request to https://me:s3cret@s3cret@db/v1/metrics responded with 503; Post "http://db/write?u=me@db&p=s3cret": EOF`)}
	assert.Contains(t, r.open("").first("article").text(), `request to https://db/v1/metrics responded with 503; Post "http://db/write": EOF`)
}

func TestThePageNeedsNothingFromOutside(t *testing.T) {
	r := newRig(t, neverDeactivated+plugs)
	blockMany(r, pageSize+1)
	page := r.open("")
	for _, e := range page.all("*") {
		target, err := url.Parse(e.attr("href") + e.attr("src") + e.attr("action"))
		require.NoError(t, err)
		require.Empty(t, target.Scheme+target.Host)
		if target.Fragment != "" {
			assert.Len(t, page.all("#"+target.Fragment), 1, target)
		}
		if target.Path != "" {
			assert.NotEmpty(t, r.get(target.Path))
		}
	}
	assert.Contains(t, r.request(http.MethodGet, "").Header().Get("Content-Security-Policy"), "default-src 'none'")
	assert.Equal(t, http.StatusMethodNotAllowed, r.request(http.MethodPost, "api/status").Code)
	assert.Equal(t, http.StatusNotFound, r.request(http.MethodGet, "page.html").Code)
}

func TestReadingWhileTheEngineRuns(t *testing.T) {
	r := newRig(t, "limits: {blocked_topics: 50}\n"+neverDeactivated+plugs)
	var engine sync.WaitGroup
	defer engine.Wait()
	engine.Go(func() {
		for _, topic := range blockMany(r, 5000) {
			r.unmatched.Add(topic)
		}
	})
	for range 20 {
		assert.LessOrEqual(t, len(r.status().Rules[0].Blocked), 50)
		assert.LessOrEqual(t, len(r.open("").topics("#blocks")), 50)
	}
}

func TestAViewAllocatesOnlyForItsRows(t *testing.T) {
	allocated := func(blocks int, link string) uint64 {
		r := newRig(t, neverDeactivated+plugs)
		blockMany(r, blocks)
		r.get(link)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r.get(link)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, link := range []string{"", "?topic=PLUG&page=2", "?page=999"} {
		assert.Less(t, allocated(20_000, link), 2*allocated(10*pageSize, link), link)
	}
}

func TestAnItemThatNeverGivesAPointIsNamed(t *testing.T) {
	r := newRig(t, `metrics: [{name: plugs, topics: "#", items: [
  {name: power, value: 'data["power"]'}, {name: energy, type: total, value: 'data["energy"]'},
  {name: volts, value: 'data["vlots"]', optional: true}, {flatten: 'data["extra"]'}]}]
logs: [{name: all, topics: "#", body: data}]`)
	r.send("kiln", `{"power": 1, "energy": 2, "volts": 230, "extra": {"text": "only"}}`)
	page := r.open("")
	assert.Equal(t, "The receiver is working, but 2 items have no data yet", page.first("h1").text())
	assert.Equal(t, []string{"note Rule plugs has matched 1 message, but 2 items have never given a point"}, page.headlines())

	r.send("kiln", `{"power": 1, "energy": 2, "extra": {"number": 1}}`)
	assert.Equal(t, []string{"note Rule plugs has matched 2 messages, but item volts has never given a point"}, r.open("").headlines())
	assert.Equal(t, []string{"volts"}, r.status().Rules[0].ItemsWithoutData)

	r.send("kiln", `{"power": 1, "energy": 2, "vlots": 230, "extra": {}}`)
	assert.Equal(t, "The receiver is working", r.open("").first("h1").text())

	r = newRig(t, `metrics: [{name: plugs, topics: "#", where: 'data["kind"] == "plug"', items: [{name: power, value: 'data["power"]'}]}]`)
	r.send("kiln", `{"kind": "Plug", "power": 1}`)
	assert.Equal(t, "Messages arrive, but no item has given a point", r.open("").first("h1").text())
}

func TestThePageSaysWhenABlockIsTriedAgain(t *testing.T) {
	for keys, want := range map[string][2]string{
		"":                                  {"Tries the next message", "Later messages are still tried"},
		"error_handling: {retry_after: 5m}": {"Tries again in 5 minutes", "tried again after 5 minutes"},
		"error_handling: {retry_after: 0}":  {"Stays until a reload", "until the Collector reloads"},
	} {
		r := newRig(t, keys+"\n"+plugs)
		r.send("kiln", "{}")
		page := r.open("")
		assert.Contains(t, page.first("#blocks").text(), want[0])
		assert.Contains(t, page.first("article").text(), want[1])
	}
	r := newRig(t, plugs)
	for range 10 {
		r.send("kiln", "{}")
	}
	r.now = r.now.Add(time.Millisecond)
	assert.Contains(t, r.open("").first("#blocks").text(), "Tries again within a second")
}

func TestByDefaultNothingOfAPayloadIsShown(t *testing.T) {
	r := newRig(t, `metrics: [{name: r, topics: "#", items: [{flatten: data, type: counter}, {name: i, value: 'data["text"]'}]}]`)
	r.send("a", `{"s3cret-key": -1, "text": "s3cret-value"}`)
	r.send("b", `{"s3cret`)
	require.Len(t, r.status().Rules[0].Blocked, 3)
	assert.NotContains(t, r.get("")+r.get("api/status"), "s3cret")
	assert.Contains(t, r.open("").first("article").text(), "log_message_details: true")
}

func BenchmarkPageWithTenThousandBlocks(b *testing.B) {
	r := newRig(b, neverDeactivated+plugs)
	blockMany(r, 10_000)
	b.ReportAllocs()
	for b.Loop() {
		r.get("")
	}
}

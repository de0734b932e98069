//go:build browser

package browser

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const (
	strict = "\nerror_handling: {retry_after: 0}"
	kiln   = "tele/kiln/SENSOR"
)

func startWorkbench(t *testing.T, keys string) *site {
	t.Helper()
	return startSiteWith(t, "workbench: true", plugs+everything+keys)
}

func row(topic string) string { return fmt.Sprintf("#tree [data-topic=%q]", topic) }

// copied presses a button, and returns what the page has put on the clipboard.
func (p *tab) copied(button string) string {
	p.t.Helper()
	p.run(`window.copied = ""; navigator.clipboard.writeText = async (text) => { window.copied = text }`)
	p.do(p.click(button))
	testenv.Wait(p.t, "the clipboard", func() bool { return evaluate[string](p, "window.copied") != "" })
	p.waitOwnRefresh("#note", "Copied")
	return evaluate[string](p, "window.copied")
}

// retype selects a piece of the rules, and types over it.
func (p *tab) retype(old, text string) {
	p.t.Helper()
	p.run(`const field = document.getElementById("rules"); const at = field.value.indexOf(%q);
		field.focus(); field.setSelectionRange(at, at + %d)`, old, len(old))
	p.insert(text)
}

func TestFromABlockedTopicToAMendedRuleAndItsTest(t *testing.T) {
	t.Parallel()
	s := startWorkbench(t, "")
	s.publisher.Publish(kiln, `{"Power": 40, "volts": 229}`)
	s.collector.WaitMetric(1, "blocked_topics")
	page := openTab(t, desktop, s.url)
	_, err := chromedp.RunResponse(page.ctx, page.click("#blocks .open"))
	require.NoError(t, err)
	page.waitOwnRefresh("#result", `data["power"]`)
	assert.Equal(t, "1 failure", page.text("#verdict"))

	before := page.box("#lines > :last-child")
	page.retype(`"power"]`, `"Power"`)
	page.waitOwnRefresh("#verdict", "1 error")
	assert.Contains(t, page.text("#lines .wrong"), `data["Power"'`)
	assert.Equal(t, before, page.box("#lines > :last-child"))
	page.retype(`"Power"`, `"Power"]`)
	page.waitOwnRefresh("#verdict", "1 point")
	assert.Empty(t, page.text("#lines .wrong"))
	page.do(page.click("#result [data-item]"))
	page.waitOwnRefresh("#result .points", "229")

	// The draft outlasts a visit to the status view.
	page.do(chromedp.Navigate(s.url), chromedp.Navigate(s.url+"/workbench#editor"))
	page.waitOwnRefresh("#verdict", "2 points")
	folder := t.TempDir()
	for name, button := range map[string]string{"rules.yaml": "#copy-rules", "test.yaml": "#copy-test"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(page.copied(button)), 0o600))
	}
	output, err := exec.Command(testenv.Path(t, "bin", "mqtt2otel"), "test", filepath.Join(folder, "test.yaml")).CombinedOutput()
	assert.NoError(t, err, string(output))
	assert.Contains(t, page.copied("#copy-test"), "{name: volts, value: 229,")
}

func TestByKeyboardFromAnUnreadTopicToASuggestedRule(t *testing.T) {
	t.Parallel()
	s := startWorkbench(t, "")
	s.publisher.Publish(kiln, `{"power": 40, "volts": 229}`)
	s.publisher.Publish("weather/roof/report", `{"wind": 3}`)
	page := openTab(t, desktop, s.url+"/workbench")
	page.waitText(row(kiln), "1 unread")
	page.waitText(row("weather/roof/report"), "no rule")

	page.do(chromedp.KeyEvent("/"), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	page.waitOwnRefresh("#topic mark", "229")
	page.do(chromedp.KeyEvent(kb.ArrowDown), chromedp.KeyEvent(kb.Enter))
	page.waitOwnRefresh("#topic", "No rule reads this topic")
	page.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	page.waitOwnRefresh("#result .points", "wind")
	assert.Contains(t, page.text("#lines"), "weather/{device}/report")

	page.run(`history.back()`)
	page.waitOwnRefresh("#views [aria-current]", "Topics")
	assert.True(t, page.inView("#topic h2"))
}

func TestABlockIsLiftedAndTheDeviceGetsAChart(t *testing.T) {
	t.Parallel()
	s := startWorkbench(t, strict)
	s.publisher.Publish(kiln, "{")
	page := openTab(t, desktop, s.url+"/workbench#topics?topic="+kiln)
	page.waitText("#topic", "Blocked on this topic")
	page.do(page.click("#topic button"))
	page.waitOwnRefresh("#topic .rule", "Active")

	page.do(page.click("#views a[href^='#devices']"))
	power := 0
	testenv.Wait(t, "a chart", func() bool {
		power++
		s.publisher.Publish(kiln, fmt.Sprintf(`{"power": %d}`, power))
		return evaluate[bool](page, `document.querySelector("#devices polyline") !== null`)
	})
	s.publisher.Publish(kiln, `{"power": 1840.5}`)
	page.waitOwnRefresh("#devices article", "1,840.5")
	assert.Equal(t, "kiln", page.text("#devices h2"))
}

func TestNothingMovesUnderTheReaderAndAReloadIsAnnounced(t *testing.T) {
	t.Parallel()
	s := startWorkbench(t, "")
	publish := func(prefix string, count int) {
		s.publisher.SendEach(count, func(i int) message.Message {
			return message.Message{Topic: fmt.Sprint(prefix, i), Payload: "1", QoS: 1}
		})
	}
	publish("m", 60)
	page := openTab(t, desktop, s.url+"/workbench")
	page.waitText("#tree-pane footer", "60 topics")
	page.scrollTo(row("m3"))
	before := page.box(row("m35"))
	publish("a", 10)
	page.waitText("#tree-pane footer", "70 topics")
	assert.Equal(t, before, page.box(row("m35")), "rows have come above")

	page.do(page.click(row("m35")))
	page.waitOwnRefresh("#topic h2", "m35")
	before = page.box(row("m35"))
	publish("m31-", 5)
	page.waitText("#tree-pane footer", "Show new topics")
	assert.Equal(t, before, page.box(row("m35")), "rows would come in between")
	page.do(page.click("#tree-pane .waiting"))
	page.waitOwnRefresh("#tree", "m31-4")

	page.run(`getSelection().selectAllChildren(document.querySelector("#topic .payload"))`)
	s.publisher.Publish("m35", "2")
	page.waitText("#topic-pane footer", "Paused")
	assert.Equal(t, "1", page.text("#topic .payload"))

	s.collector.Reload()
	page.waitText("#bar", "Reloaded")
	page.waitText("#tree", "No message has arrived yet")
	assert.True(t, page.inView("#tree .empty"))
	s.broker.Stop()
	page.waitText("#connection", "Not connected")
	s.collector.Stop()
	page.waitText("#bar", "Out of date")
}

func TestMarkupStaysTextInEveryViewAndAPhoneShowsAllOfIt(t *testing.T) {
	t.Parallel()
	const markup = "<img src=x onerror=document.title='broken'>"
	s := startSiteWith(t, "workbench: true", `
metrics: [{name: "`+markup+`", topics: ["tele/{device}"], items: [{flatten: 'data["v"]'}, {name: n, value: 'data["text"]'}]}]`)
	s.publisher.Publish("tele/"+markup+"\u202e", fmt.Sprintf(`{"v": {%q: 1}, %[1]q: 2, "text": %[1]q}`, markup))
	page := openTab(t, phone, s.url+"/workbench")
	check := func(selector string) {
		t.Helper()
		page.waitText(selector, markup)
		assert.Zero(t, evaluate[int](page, `document.images.length`), selector)
		assert.NotContains(t, page.text(selector), "\u202e")
		assert.True(t, evaluate[bool](page, `[document.documentElement, ...document.querySelectorAll("main, .scroller")]
			.every((each) => each.scrollWidth <= each.clientWidth)`), "%s is wider than the screen", selector)
		assert.True(t, page.inView("#connection"))
	}
	check("#tree")
	page.do(page.click("#tree [data-topic]"))
	check("#topic")
	page.do(page.click("#topic .primary"))
	check("#result")
	check("#lines")
	page.do(page.click("#views a[href^='#devices']"))
	check("#devices")
}

func TestAShardSaysWhatTheOthersHave(t *testing.T) {
	t.Parallel()
	// Of two shards, the second has the kiln. The first has the oven, and the rule that cannot be divided.
	s := startWorkbench(t, `
shard: {index: 1, count: 2}
logs: [{name: lines, topics: ["tele/+/SENSOR"]}]`)
	s.publisher.Publish("tele/oven/SENSOR", `{"power": 1}`)
	s.publisher.Publish(kiln, `{"power": 40}`)
	page := openTab(t, desktop, s.url+"/workbench#topics?topic="+kiln)
	page.waitText("#topic", "Runs on shard 0 for this topic")
	page.waitText("#tree-pane footer", "1 topic · only shard 1 of 2")
	page.run(`location.hash = "topics?topic=tele/oven/SENSOR"`)
	page.waitText("#topic", "This is shard 1 of 2")

	page.do(chromedp.Navigate(s.url))
	assert.Contains(t, page.text("#summary"), "shard 1 of 2")
	assert.Contains(t, page.text("#problems"), "A rule that cannot be divided runs on shard 0")
}

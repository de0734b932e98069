//go:build browser

package browser

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const (
	plugs = `
metrics: [{name: plugs, topics: ["tele/{device}/SENSOR"], items: [{name: power, value: 'data["power"]'}]}]`
	everything = "\nsubscriptions: ['#']"

	middleRow = "#blocks tbody tr:nth-child(50)"
)

// site is the built Collector with its status page, between a broker and a backend.
type site struct {
	broker    *testenv.Mosquitto
	collector *testenv.Collector
	publisher *testenv.Publisher
	url       string
}

func startSite(t *testing.T, keys string) *site {
	t.Helper()
	return startSiteWith(t, "", keys)
}

// startSiteWith also takes further keys of status_page.
func startSiteWith(t *testing.T, page, keys string) *site {
	t.Helper()
	broker := testenv.StartMosquitto(t, "max_queued_messages 0")
	addr := testenv.FreeAddr(t)
	receiver := fmt.Sprintf("endpoint: %s\nstatus_page: {endpoint: %s, %s}%s", broker.Endpoint, addr, page, keys)
	config := testenv.StartCountingSink(t).Config(receiver)
	return &site{
		broker:    broker,
		collector: testenv.StartCollector(t, config),
		publisher: testenv.NewPublisher(t, broker.Addr),
		url:       "http://" + addr,
	}
}

// fail has count plugs fail. A healthy one reports between them, so that the items stay active.
func (s *site) fail(count int) {
	s.publisher.SendEach(2*count, func(i int) message.Message {
		if i%2 == 1 {
			return message.Message{Topic: "tele/healthy/SENSOR", Payload: `{"power": 1}`, QoS: 1}
		}
		return message.Message{Topic: fmt.Sprintf("tele/plug-%d/SENSOR", i/2), Payload: "{}", QoS: 1}
	})
}

// block is fail for a rule with one item, and waits for the blocks.
func (s *site) block(count int) {
	s.fail(count)
	s.collector.WaitMetric(float64(count), "blocked_topics")
}

func TestANewTopicIsListedFirst(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs+everything)
	s.publisher.SendEach(3000, func(i int) message.Message { return message.Message{Topic: fmt.Sprint("busy/", i%300), QoS: 1} })
	page := openTab(t, desktop, s.url+"#unmatched")
	s.publisher.SendEach(150, func(int) message.Message { return message.Message{Topic: "new/door", QoS: 1} })
	page.waitOwnRefresh("#unmatched tbody tr", "new/door\t150")
	assert.Contains(t, page.text("#unmatched"), "the newest 100 of 301")
	assert.NotContains(t, page.text("#unmatched"), "subscriptions")
}

func TestAReloadIsAnnouncedAndLeavesTheEmptyListsInView(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs)
	s.block(100)
	page := openTab(t, desktop, s.url)
	assert.Contains(t, page.text("#bar"), "Started")
	page.scrollTo(middleRow)
	page.do(chromedp.SendKeys("input[name=topic]", "plug"))
	page.waitOwnRefresh("#blocks", "100 of 100 blocks")
	page.scrollTo(middleRow)

	s.collector.Reload()
	page.waitText("#bar", "Reloaded")
	assert.True(t, page.inView(".after-reload"))
	assert.Contains(t, page.text("#blocks"), "0 of 0 blocks")
	for _, selector := range []string{"input[name=topic]", "#blocks", "#unmatched"} {
		assert.True(t, page.inView(selector), selector)
	}
	assert.Contains(t, page.text("#unmatched"), `set subscriptions: ["#"]`)
}

func TestAPausedSectionSaysSoAndTheConnectionIsNeverPaused(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs)
	s.block(2)
	page := openTab(t, desktop, s.url)
	before := page.box("h1")
	page.run(`getSelection().setBaseAndExtent(document.querySelector("#connection"), 0, document.querySelector("h1").firstChild, 9)`)
	page.waitOwnRefresh("#summary", "Paused while text is selected")
	assert.Equal(t, before, page.box("h1"))

	s.broker.Stop()
	page.waitText("#connection", "Not connected")
	assert.Contains(t, page.text("#problems"), "not connected to the broker")
	assert.Equal(t, "1 problem needs attention", page.text("h1"))
	assert.Contains(t, page.text("#summary"), "Paused")

	page.run(`getSelection().empty()`)
	page.waitText("h1", "2 problems")
	assert.NotContains(t, page.text("body"), "Paused")
}

func TestTheFilterTellsOfADeactivatedRule(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs)
	for i := range 4 {
		s.publisher.Publish(fmt.Sprintf("tele/plug-%d/SENSOR", i), "{")
	}
	s.collector.WaitMetric(1, "deactivated")
	page := openTab(t, desktop, s.url)
	page.paste("tele/healthy/SENSOR")
	page.waitOwnRefresh("#blocks", "0 of 4 blocks")
	assert.Contains(t, page.text("#blocks"), "Rule plugs is deactivated for all topics under tele/+/SENSOR")
}

func TestRowsStayInPlaceAndAnOutageShowsFromAnywhere(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs)
	s.block(100)
	page := openTab(t, desktop, s.url)
	page.scrollTo(middleRow)
	before := page.box(middleRow + " .wide")

	page.run(`document.querySelector("#blocks time").textContent = "119 minutes ago, or longer than that"`)
	assert.Equal(t, before, page.box(middleRow+" .wide"), "an age has grown")

	s.broker.Stop()
	page.waitText("#connection", "Not connected")
	assert.True(t, page.inView("#connection"))
	assert.InDeltaSlice(t, before, page.box(middleRow+" .wide"), 1, "a problem has appeared above")
}

func TestAPastedTopicIsFoundAndBackUndoesTheFilter(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs)
	withSpace := "tele/hall\u00a0a/SENSOR"
	long := "tele/" + strings.Repeat("x", 700) + "/SENSOR"
	s.publisher.Publish(withSpace, "{}")
	s.publisher.Publish(long, "{}")
	s.collector.WaitMetric(2, "blocked_topics")
	page := openTab(t, desktop, s.url)
	for _, test := range []struct{ pasted, shown string }{{withSpace, "hall"}, {long, "xxx"}, {page.text("#blocks tbody code"), "hall"}} {
		page.paste("none of them")
		page.waitOwnRefresh("#blocks", "0 of 2 blocks")
		page.paste(test.pasted)
		page.waitOwnRefresh("#blocks", "1 of 2 blocks")
		assert.Contains(t, page.text("#blocks tbody"), test.shown)
	}

	page.run(`history.back()`)
	page.waitOwnRefresh("#blocks", "2 blocks. Each")
	assert.Empty(t, page.filter())
	page.run(`history.forward()`)
	page.waitOwnRefresh("#blocks", "1 of 2 blocks")
	assert.Contains(t, page.filter(), "hall")
}

func TestOnAPhone(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs+"\nerror_handling: {retry_after: 0}")
	s.block(3)
	page := openTab(t, phone, s.url+"#topics")
	assert.Regexp(t, "(ago|now)\nStays until a reload", page.text("#blocks tbody tr"))
	assert.True(t, evaluate[bool](page, `document.documentElement.scrollWidth <= innerWidth`), "the page is wider than the screen")

	page.scrollTo("form")
	before := page.box("form")
	s.collector.Stop()
	page.waitText("#bar", "Out of date")
	assert.NotContains(t, page.text("#bar"), "Connected")
	assert.True(t, page.inView("#stale"))
	assert.True(t, page.inView("input[name=topic]"))
	assert.Equal(t, before, page.box("form"))
}

func TestAViewOfManyBlocksPaysOnlyForItsRows(t *testing.T) {
	t.Parallel()
	const items, topics, calls, mebibyte = 10, 10_000, 10, 1 << 20
	var written []string
	for i := range items {
		written = append(written, fmt.Sprintf(`{name: power%d, value: 'data["power"]'}`, i))
	}
	s := startSite(t, `
limits: {blocked_topics: 100000}
metrics: [{name: plugs, topics: ["tele/{device}/SENSOR"], items: [`+strings.Join(written, ", ")+`]}]`)
	s.fail(topics)
	s.collector.WaitMetric(items*topics, "blocked_topics")
	before := s.collector.PeakMemory()
	page := openTab(t, desktop, s.url)
	assert.Equal(t, 100, evaluate[int](page, `document.querySelectorAll("#blocks tbody tr").length`))
	page.paste("plug-9999/")
	page.waitOwnRefresh("#blocks", "10 of 100,000 blocks")

	page.run(`window.counts = [];
		for (let call = 0; call < %d; call++) {
			fetch("api/status?" + call).then((answer) => answer.json()).then((status) => counts.push(status.rules[0].blocked.length));
		}`, calls)
	testenv.WaitEqual(t, slices.Repeat([]int{items * topics}, calls), func() []int { return evaluate[[]int](page, "counts") })
	peak := s.collector.PeakMemory()
	t.Logf("the peak rose from %d to %d MiB", before/mebibyte, peak/mebibyte)
	assert.Less(t, peak, 300*mebibyte)
}

func TestThePageWorksWithoutJavaScript(t *testing.T) {
	t.Parallel()
	s := startSite(t, plugs)
	s.block(3)
	page := openTab(t, desktop, "about:blank")
	_, err := chromedp.Call(page.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	page.do(chromedp.Navigate(s.url))
	assert.Contains(t, page.text("#bar"), "Connected")
	assert.NotContains(t, page.text("#bar"), "Out of date")
	_, err = chromedp.RunResponse(page.ctx, chromedp.SendKeys("input[name=topic]", "plug-1"+kb.Enter))
	require.NoError(t, err)
	page.waitOwnRefresh("#blocks", "1 of 3 blocks")
}

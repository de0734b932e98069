//go:build browser

// Package browser tests the status page and the workbench of the built Collector in Chromium.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// screen is a size of the browser's window.
type screen struct{ width, height int64 }

var (
	desktop = screen{1100, 700}
	phone   = screen{360, 640}
)

// tab is a Chromium with one page.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, size screen, url string) *tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	require.NoError(t, err)
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.WSURLReadTimeout(testenv.Patience),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		// Chromium does not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	p := &tab{t: t, ctx: ctx}
	t.Cleanup(func() {
		defer stopBrowser()
		defer closeTab()
		p.saveScreenshot()
	})
	// The first call starts the browser, which then lives as long as that call's context.
	require.NoError(t, chromedp.Do(ctx))
	p.do(chromedp.EmulateViewport(size.width, size.height), chromedp.Navigate(url))
	return p
}

// saveScreenshot keeps the end of a test in the folder that SCREENSHOTS names, if any.
func (p *tab) saveScreenshot() {
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		return
	}
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	require.NoError(p.t, err)
	name := strings.ReplaceAll(p.t.Name(), "/", "-") + ".png"
	require.NoError(p.t, os.WriteFile(filepath.Join(folder, name), image, 0o600))
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testenv.Patience)
	defer cancel()
	require.NoError(p.t, chromedp.Do(ctx, steps...))
}

// click returns a click on the middle of an element, once that is in view. It goes by the place, since a refresh may replace the element.
func (p *tab) click(selector string) chromedp.Action[chromedp.Void] {
	p.t.Helper()
	testenv.Wait(p.t, selector+" to come into view", func() bool {
		p.run(`document.querySelector(%q)?.scrollIntoView({block: "nearest"})`, selector)
		return p.inView(selector)
	})
	box := p.box(selector)
	return chromedp.MouseClickXY(float64(box[0]+box[2]/2), float64(box[1]+box[3]/2))
}

func evaluate[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(p.t, err)
	return result
}

// run runs statements for their effect.
func (p *tab) run(format string, args ...any) {
	p.t.Helper()
	evaluate[bool](p, "{"+format+"}; true", args...)
}

// text returns what a reader can see of an element, on the screen or off it.
func (p *tab) text(selector string) string {
	p.t.Helper()
	return evaluate[string](p, `document.querySelector(%q)?.innerText ?? ""`, selector)
}

// waitText waits until an element shows a text. The page refreshes at once when its tab comes into view, which spares the interval.
func (p *tab) waitText(selector, text string) {
	p.t.Helper()
	polls := 0
	testenv.Wait(p.t, fmt.Sprintf("%s to show %q", selector, text), func() bool {
		if polls%50 == 0 {
			p.run(`document.dispatchEvent(new Event("visibilitychange"))`)
		}
		polls++
		return strings.Contains(p.text(selector), text)
	})
}

// waitOwnRefresh is waitText with no help for the page.
func (p *tab) waitOwnRefresh(selector, text string) {
	p.t.Helper()
	testenv.Wait(p.t, fmt.Sprintf("%s to show %q", selector, text), func() bool { return strings.Contains(p.text(selector), text) })
}

// inView reports whether the middle of an element is on the screen, and under nothing else.
func (p *tab) inView(selector string) bool {
	p.t.Helper()
	return evaluate[bool](p, `{
		const element = document.querySelector(%q);
		const box = element?.getBoundingClientRect();
		element !== null && element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
	}`, selector)
}

// box returns an element's place on the screen, in whole pixels.
func (p *tab) box(selector string) []int {
	p.t.Helper()
	return evaluate[[]int](p, `{
		const box = document.querySelector(%q).getBoundingClientRect();
		[box.x, box.y, box.width, box.height].map(Math.round);
	}`, selector)
}

func (p *tab) scrollTo(selector string) {
	p.t.Helper()
	p.run(`document.querySelector(%q).scrollIntoView()`, selector)
}

// paste puts text in the filter, in place of what is there.
func (p *tab) paste(text string) {
	p.t.Helper()
	p.run(`const field = document.forms[0].elements.topic; field.focus(); field.select()`)
	p.insert(text)
}

// insert types text over the selection.
func (p *tab) insert(text string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(p.t, err)
}

func (p *tab) filter() string {
	p.t.Helper()
	return evaluate[string](p, `document.forms[0].elements.topic.value`)
}

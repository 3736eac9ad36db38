package page

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"bgvfs/testdata"
)

// browser is a tab of Chromium or Firefox. Any message on its console fails the test.
type browser struct {
	t      testing.TB
	driver driver
}

// driver is what differs between the browsers.
type driver interface {
	navigate(url string) error
	// script evaluates an expression whose value is a string.
	script(expression string) (string, error)
	// press types keys, which are named as in chromedp/kb.
	press(keys string) error
	clickAt(x, y float64) error
	// drag moves the pointer from one point to another, with its button down.
	drag(from, to [2]float64) error
	resize(width, height int64) error
}

type chromium struct{ ctx context.Context }

func (c chromium) navigate(url string) error { return chromedp.Do(c.ctx, chromedp.Navigate(url)) }
func (c chromium) press(keys string) error   { return chromedp.Do(c.ctx, chromedp.KeyEvent(keys)) }

func (c chromium) clickAt(x, y float64) error { return chromedp.Do(c.ctx, chromedp.MouseClickXY(x, y)) }

func (c chromium) drag(from, to [2]float64) error {
	return chromedp.Do(c.ctx,
		chromedp.MouseEvent(chromedp.MousePressed, from[0], from[1], chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(chromedp.MouseMoved, to[0], to[1], chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, to[0], to[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (c chromium) resize(width, height int64) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(width, height))
}

func (c chromium) script(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression))
}

// newBrowser starts Chromium.
func newBrowser(t testing.TB) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testdata.Tool(t, "chromium")), chromedp.WindowSize(1280, 720), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	// The test's own context ends before its cleanup, which would leave the browser no time to close.
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 10*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages := chromedp.Console(ctx)
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("on the console: %s", message.Text)
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-heard
		stopBrowser()
		stop()
	})
	return &browser{t, chromium{ctx}}
}

// do runs steps that only Chromium has.
func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testdata.Must(b.t, chromedp.Do(b.driver.(chromium).ctx, steps...))
}

// resize sets the window's size until the test ends.
func (b *browser) resize(width, height int64) {
	b.t.Helper()
	before := evaluate[[2]int64](b, "[innerWidth, innerHeight]")
	testdata.Must(b.t, b.driver.resize(width, height))
	b.await(fmt.Sprintf("innerWidth === %d", width))
	b.t.Cleanup(func() { testdata.Must(b.t, b.driver.resize(before[0], before[1])) })
}

// open shows the page of some graphs from a file.
func (b *browser) open(title string, graphs []Graph, fragment string) {
	b.t.Helper()
	html, err := HTML(context.Background(), title, graphs)
	testdata.Must(b.t, err)
	b.show(html, fragment)
}

func (b *browser) show(html []byte, fragment string) {
	b.t.Helper()
	b.replacePage(func() {
		testdata.Must(b.t, b.driver.navigate("file://"+testdata.Save(b.t, "page.html", html)+fragment))
	})
}

func (b *browser) reload() {
	b.t.Helper()
	b.replacePage(func() { b.run(`setTimeout(() => location.reload())`) })
}

// replacePage waits until the next page has started. It marks the page that is left, because a
// browser can report that a navigation is complete while that page still answers.
func (b *browser) replacePage(navigate func()) {
	b.t.Helper()
	b.run(`window.isLeft = true`)
	navigate()
	b.await(`!window.isLeft && ["stage", "front"].includes(document.activeElement.id)`)
}

// run evaluates an expression for its effect.
func (b *browser) run(expression string) {
	b.t.Helper()
	evaluate[bool](b, expression+", true")
}

func (b *browser) press(keys string) {
	b.t.Helper()
	testdata.Must(b.t, b.driver.press(keys))
}

// click scrolls to the first element that a selector matches, and clicks its middle once nothing covers it.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`((element) => {
		element.scrollIntoView({ block: "nearest", inline: "nearest" });
		const { left, top, width, height } = element.getClientRects()[0];
		window.middle = [left + width / 2, top + height / 2].map(Math.round);
		return element.contains(document.elementFromPoint(...middle));
	})(document.querySelector(%q))`, selector))
	middle := evaluate[[2]float64](b, "middle")
	testdata.Must(b.t, b.driver.clickAt(middle[0], middle[1]))
}

// await waits until a condition holds. It does not use chromedp.Poll, which can address the
// script context of the page that a navigation has just replaced.
func (b *browser) await(condition string) {
	b.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		holds, err := b.driver.script("String(Boolean(" + condition + "))")
		if holds == "true" {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s did not come to hold (%v)", condition, err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	text, err := b.driver.script("JSON.stringify((" + expression + "))")
	testdata.Must(b.t, err)
	var value T
	testdata.Must(b.t, json.Unmarshal([]byte(text), &value))
	return value
}

// want compares the text of each element that a selector matches.
func (b *browser) want(selector string, texts ...string) {
	b.t.Helper()
	got := evaluate[[]string](b, fmt.Sprintf(`Array.from(document.querySelectorAll(%q), (e) => e.textContent)`, selector))
	testdata.Same(b.t, selector, got, append([]string{}, texts...))
}

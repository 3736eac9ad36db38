package page

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"bgvfs/testdata"
)

// browser is a tab of Chromium. Any message on its console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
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
	return &browser{t, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testdata.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// open shows the page of some graphs from a file.
func (b *browser) open(title string, graphs []Graph, fragment string) {
	b.t.Helper()
	html, err := HTML(title, graphs)
	testdata.Must(b.t, err)
	b.do(chromedp.Navigate("file://" + testdata.Save(b.t, "page.html", html) + fragment))
	b.await(`document.activeElement.id === "stage"`)
}

func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) await(condition string) {
	b.t.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](condition, chromedp.WithPollingInterval(10*time.Millisecond))); err != nil {
		b.t.Fatalf("%s: %v", condition, err)
	}
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	testdata.Must(b.t, err)
	return value
}

// want compares the text of each element that a selector matches.
func (b *browser) want(selector string, texts ...string) {
	b.t.Helper()
	got := evaluate[[]string](b, fmt.Sprintf(`Array.from(document.querySelectorAll(%q), (e) => e.textContent)`, selector))
	testdata.Same(b.t, selector, got, append([]string{}, texts...))
}

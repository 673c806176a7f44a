package html

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// The tests share one browser with one tab, since starting it is most of their cost.
var browser struct {
	start sync.Once
	ctx   context.Context
	err   error
	stop  func()

	mutex sync.Mutex
	noise []string // what pages have logged, and asked for besides themselves
}

func TestMain(m *testing.M) {
	m.Run()
	if browser.stop != nil {
		browser.stop()
	}
}

func startBrowser(program string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	browser.ctx, browser.stop = ctx, func() { closeTab(); stopBrowser() }
	browser.err = chromedp.Listen(ctx, func(event any) {
		browser.mutex.Lock()
		defer browser.mutex.Unlock()
		switch e := event.(type) {
		case *runtime.EventConsoleAPICalled:
			browser.noise = append(browser.noise, "a call to the console")
		case *runtime.EventExceptionThrown:
			browser.noise = append(browser.noise, fmt.Sprintf("%s %+v", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
		case *log.EventEntryAdded:
			browser.noise = append(browser.noise, e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if !strings.HasSuffix(e.Request.URL, "/page.html") && e.Request.URL != "data:," {
				browser.noise = append(browser.noise, e.Request.URL)
			}
		}
	})
	if browser.err == nil {
		// A zone far from UTC shows any time that the page takes for the reader's own.
		_, browser.err = chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	}
}

// A tab is a page that is open in the browser.
type tab struct {
	*testing.T
	ctx context.Context
}

const desktop, phone = 1280, 390

// open shows a page at a width. The test fails if the page logs anything, or asks for anything.
func open(t *testing.T, width int64, write func(io.Writer) error) tab {
	t.Helper()
	programs := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(programs, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	switch {
	case testing.Short():
		t.Skip("a browser is slow")
	case found < 0 && os.Getenv("WHYPEND_NEED_BROWSER") != "":
		t.Fatalf("none of %v is installed", programs)
	case found < 0:
		t.Skip("no Chromium is installed")
	}
	browser.start.Do(func() { startBrowser(programs[found]) })
	must(t, browser.err)
	ctx, cancel := context.WithTimeout(browser.ctx, 2*time.Minute)
	t.Cleanup(func() {
		cancel()
		browser.mutex.Lock()
		defer browser.mutex.Unlock()
		if len(browser.noise) > 0 {
			t.Errorf("the page logged or asked for: %q", browser.noise)
		}
		browser.noise = nil
	})
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(width, 800))
	b.visit(write)
	return b
}

func (b tab) visit(write func(io.Writer) error) {
	b.Helper()
	var page bytes.Buffer
	must(b.T, write(&page))
	path := filepath.Join(b.TempDir(), "page.html")
	must(b.T, os.WriteFile(path, page.Bytes(), 0o600))
	b.do(chromedp.Navigate("file://" + path))
	b.await(ready)
}

const ready = `document.body && !document.body.ariaBusy`

// await waits for a script to be true. It may fail meanwhile, as one page gives way to another.
func (b tab) await(script string) {
	b.Helper()
	for {
		done, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		if done {
			return
		}
		if b.ctx.Err() != nil {
			b.Fatalf("%s never came true: %v", script, err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b.T, chromedp.Do(b.ctx, steps...))
}

// eval runs a script, in which all(selector) is an array of elements.
func (b tab) eval(script string) string {
	b.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("(all => String("+script+"))(s => [...document.querySelectorAll(s)])"))
	must(b.T, err)
	return got
}

func (b tab) expect(script, want string) {
	b.Helper()
	if got := b.eval(script); got != want {
		b.Errorf("%s is %q, want %q", script, got, want)
	}
}

// texts is a script for the text of the visible elements that a selector finds.
func texts(selector string) string {
	return fmt.Sprintf(`all(%q).filter(e => e.checkVisibility()).map(e => e.textContent).join("|")`, selector)
}

func (b tab) says(selector string, wants ...string) {
	b.Helper()
	got := b.eval(texts(selector))
	for _, want := range wants {
		if !strings.Contains(got, want) {
			b.Errorf("%s says %q, want %q in it", selector, got, want)
		}
	}
}

// spot scrolls to an element, and returns the place at some shares of its width and height.
func (b tab) spot(selector string, x, y float64) (float64, float64) {
	b.Helper()
	place, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center", inline: "center"});
		const box = e.getBoundingClientRect();
		return [box.left + %v * box.width, box.top + %v * box.height];
	})(document.querySelector(%q))`, x, y, selector)))
	must(b.T, err)
	return place[0], place[1]
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.spot(selector, 0.5, 0.5)))
}

func (b tab) search(query string) {
	b.Helper()
	b.eval(`(byId("search").focus(), byId("search").select())`)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: query})
	must(b.T, err)
}

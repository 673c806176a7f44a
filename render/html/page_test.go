package html

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/whypend/whypend/alloc"
	"github.com/whypend/whypend/alloc/sim"
	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/alloc/study"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
)

const markup = `</title></script><img src=x onerror="alert(1)">`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reportOn runs jobs of mixed sizes on four hosts. They belong to ana, to bo and to markup, by turns.
func reportOn(t *testing.T, jobs int, until int64) Report {
	t.Helper()
	var d cluster.Description
	d.Policy.Backfill = cluster.BackfillConservative
	for i := range 4 {
		d.Hosts = append(d.Hosts, cluster.Host{Name: fmt.Sprint("n", i), Total: []cluster.Amount{{Resource: "slots", Value: 8}}})
	}
	for i := range int64(jobs) {
		d.Jobs = append(d.Jobs, cluster.JobRecord{JobSpec: cluster.JobSpec{ID: i + 1, Name: markup, User: []string{"ana", "bo", markup}[i%3],
			Submit: 100 * i, Time: 60 + i*37%500, Ask: cluster.Ask{MinSlots: int(1 + i*7%13)}}})
	}
	state, _, err := cluster.New(d)
	must(t, err)
	must(t, sim.NewClock(state, alloc.Options{}).RunUntil(until))
	r := Report{Title: markup, State: state, View: measure.Report{Report: stats.Measure(state, stats.Options{Parts: SeriesParts})}}
	r.Bars, err = study.Bars(state, alloc.Options{})
	must(t, err)
	return r
}

func TestEverySlotIsDrawnOnce(t *testing.T) {
	const rowHeight = 8 // one for each slot
	r := reportOn(t, 300, 20_000)
	blocks := newHostChart(r).blocks(r.Bars)
	layOut(blocks, r.State.Hardware(), rowHeight)
	for i, b := range blocks {
		var height px
		for _, band := range b.bands {
			height += band.bottom - band.top
			for _, earlier := range blocks[:i] {
				for _, other := range earlier.bands {
					if earlier.To > b.From && other.top < band.bottom && band.top < other.bottom {
						t.Fatalf("job %d covers job %d", b.Job+1, earlier.Job+1)
					}
				}
			}
		}
		if math.Round(float64(height)) != float64(b.Slots) {
			t.Fatalf("job %d has %d slots, and is %v high", b.Job+1, b.Slots, height)
		}
	}
}

func TestALongLogStaysSmall(t *testing.T) {
	var page bytes.Buffer
	must(t, reportOn(t, 100_000, cluster.Forever).Write(&page))
	if page.Len() > 5_000_000 || !strings.Contains(page.String(), "are the grey shading") {
		t.Errorf("the page has %d bytes; want under 5 MB, and a word on what was left out", page.Len())
	}
}

// open shows a page in a browser. The function that it returns lists what the
// page has logged, and what it has asked for besides itself.
func open(t *testing.T, page []byte) (context.Context, func() []string) {
	browsers := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(browsers, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 {
		t.Skip("no Chromium is installed")
	}
	path := filepath.Join(t.TempDir(), "page.html")
	must(t, os.WriteFile(path, page, 0o600))
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browsers[found]), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	var mutex sync.Mutex
	var noise []string
	must(t, chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch e := event.(type) {
		case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
			noise = append(noise, fmt.Sprintf("%T", e))
		case *log.EventEntryAdded:
			noise = append(noise, e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if !strings.HasSuffix(e.Request.URL, "/page.html") && e.Request.URL != "data:," {
				noise = append(noise, e.Request.URL)
			}
		}
	}))
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	t.Cleanup(cancel)
	must(t, chromedp.Do(ctx, chromedp.Navigate("file://"+path)))
	return ctx, func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(noise)
	}
}

func expect(ctx context.Context, t *testing.T, script, want string) {
	t.Helper()
	got, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil || got != want {
		t.Errorf("%s is %q (%v), want %q", script, got, err, want)
	}
}

func TestReportInABrowser(t *testing.T) {
	r := reportOn(t, 9, cluster.Forever)
	r.Pending = []Pending{{Job: "20[1]", User: "bo", Name: "late", Why: render.Say("%s", markup), Trace: render.Say("%s", markup)}, {Job: "21", User: "ana"}}
	var page bytes.Buffer
	must(t, r.Write(&page))
	ctx, noise := open(t, page.Bytes())
	const shown = `[...document.querySelectorAll("[data-job]:not(.unmatched)")].map(e => e.dataset.job).sort()`
	const paper = `getComputedStyle(document.body).backgroundColor`

	expect(ctx, t, `document.images.length`, "0")
	expect(ctx, t, `document.querySelector("pre").textContent.trim()`, markup)
	expect(ctx, t, shown, "1,2,20[1],21,3,4,5,6,7,8,9")
	must(t, chromedp.Do(ctx, chromedp.SendKeys(chromedp.CSS("#user"), "bo")))
	expect(ctx, t, shown, "2,20[1],5,8")
	expect(ctx, t, `[...document.querySelectorAll("tr[data-user]")].filter(e => e.checkVisibility()).map(e => e.dataset.user)`, "bo")
	must(t, chromedp.Do(ctx, chromedp.SendKeys(chromedp.CSS("#job"), "20")))
	expect(ctx, t, shown, "20[1]")

	before, err := chromedp.Run(ctx, chromedp.Evaluate[string](paper))
	must(t, err)
	must(t, chromedp.Do(ctx, chromedp.Click(chromedp.CSS("#theme"))))
	expect(ctx, t, fmt.Sprintf("%s === %q", paper, before), "false")
	if got := noise(); len(got) > 0 {
		t.Errorf("the page logged or asked for: %q", got)
	}
}

func TestComparisonInABrowser(t *testing.T) {
	r := reportOn(t, 9, cluster.Forever)
	var page bytes.Buffer
	must(t, WriteComparison(&page, "lab", r.State.Setup(), measure.Comparison{Variants: []study.Outcome{{Report: r.View.Report},
		{Name: markup, Report: reportOn(t, 30, 2000).View.Report, Losers: []study.UserShift{{User: markup}}}}}))
	ctx, noise := open(t, page.Bytes())
	expect(ctx, t, `[document.images.length, document.querySelectorAll(".line").length]`, "0,4")
	if got := noise(); len(got) > 0 {
		t.Errorf("the page logged or asked for: %q", got)
	}
}

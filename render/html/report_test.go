package html

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render"
	"github.com/whypend/whypend/render/measure"
)

const christmas = 1798221600 // 2026-12-25 18:00

// burst is a quiet 300 days, but for one minute on day 155 in which 13 jobs wait.
func burst() cluster.Description {
	d := site(1, record(1, "ana", 1, 0, 60), record(2, "ana", 1, 300*day, 60))
	for i := range int64(14) {
		d.Jobs = append(d.Jobs, record(10+i, "bo", 8, 155*day, 60))
	}
	return d
}

// capture is a dated cluster whose n2 is down. Job 1 fills n0 until 5h. Job 2 fills n1 for ten days, and job 4 is promised it then.
func capture() cluster.Description {
	running := func(job cluster.JobRecord, start int64, host string) cluster.JobRecord {
		job.Run = &cluster.RunRecord{Start: start, Hosts: []cluster.HostShare{{Host: host}}}
		return job
	}
	d := site(3, running(record(1, "ana", 8, -2*hour, 6*hour), -hour, "n0"), running(record(2, "bo", 8, -hour, 10*day), -hour, "n1"),
		record(3, "Cy", 8, -hour/2, 2*hour), record(4, "di", 16, -hour/4, hour))
	d.Origin.Epoch, d.Hosts[2].State, d.Hosts[2].Reason = christmas, cluster.HostDown, "bad DIMM"
	return d
}

const listedIDs = "#jobs .job td:first-child"

func TestThePeakIsDrawnAndStated(t *testing.T) {
	b := open(t, desktop, reportOn(t, burst(), cluster.Forever).Write)
	b.says("#pending .peak", "The peak is 13 jobs, at 155d.")
	b.says(".tiles", "13pending at the peak")
	b.says("#pending .note", "Each step stands for 20h", "its mean", "its maximum")
	b.expect(texts("#pending .levels span"), "14|7|0")
	const heights = `["highest", "mean"].map(c => Math.round(all("#pending path." + c)[0].getBBox().height * 14 / 100))`
	b.expect(heights, "13,0")
	b.click("#pending .peak button")
	b.expect(texts("#range"), "153d12h to 156d12h")
}

func TestZoom(t *testing.T) {
	b := open(t, desktop, reportOn(t, burst(), 300*day).Write)
	const days = `[view.from, view.to].map(at => Math.round(at / DAY))`
	b.expect(days, "0,300")
	x, y := b.spot("#pending .plot", 0.5, 0.5)
	to, _ := b.spot("#pending .plot", 0.6, 0.5)
	b.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft), chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, to, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, to, y, chromedp.ButtonLeft))
	b.expect(days, "150,180")
	b.says("#hosts .ticks", "155d", "175d")
	for _, step := range [][2]string{{"#zoom-in", "160,170"}, {"#earlier", "155,165"}, {"#zoom-out", "145,175"}, {"#later", "160,190"}, {"#zoom-reset", "0,300"}} {
		b.click(step[0])
		b.expect(days, step[1])
	}
}

func TestDatesAndAFarPromise(t *testing.T) {
	b := open(t, desktop, reportOn(t, capture(), 6*hour).Write)
	b.says("#charts", "the cluster's own time zone")
	b.expect(texts("#range"), "2026-12-25 18:00:00 to 2026-12-26 03:00:00")
	b.says("#hosts .ticks", "19:00\n2026-12-25", "01:00\n2026-12-26")
	b.says("#hosts .note", "1 promise lies past the right edge")
	b.click("#zoom-all")
	b.expect(texts("#range"), "2026-12-25 17:00:00 to 2027-01-04 18:00:00")
}

func TestSearchFindsAnyJob(t *testing.T) {
	d := mixed(900)
	array := record(20_000, "Ana2", 1, 0, 1)
	array.Name, array.Elements = "BlastX", []int32{3, 4, 30}
	d.Jobs = append(d.Jobs, array)
	b := open(t, desktop, reportOn(t, d, cluster.Forever).Write)
	const elements = "20000[3]|20000[4]|20000[30]"
	for _, c := range [][2]string{{"819", "819"}, {"12", "12"}, {"20000_3", "20000[3]"}, {"20000[4]", "20000[4]"}, {"20000", elements},
		{"aNA2", elements}, {"last", elements}, {"BO 5", "5"}, {"nobody", ""}} {
		b.search(c[0])
		b.expect(texts(listedIDs), c[1])
	}
	b.search("ANA")
	b.expect(texts("#results #matches"), `300 of 903 jobs match "ANA". The first 15 are listed.`)
	b.click("#more")
	b.expect(`all("#jobs .job").length`, "215")
}

func TestJobsSayWhyTheyWaitedAndWhatIsSimulated(t *testing.T) {
	d := capture()
	d.Jobs[2].Begin, d.Jobs[2].Notes = hour, &cluster.Notes{RealStart: new(int64(hour))}
	r := reportOn(t, d, 6*hour)
	r.Pending = []Pending{{Job: "4", User: "di", Cause: "resources"}}
	b := open(t, desktop, r.Write)
	b.says("#about", "simulated")
	b.expect(texts(".answer .age"), "waiting 6h15m")
	b.says("#jobs th", "simulated wait", "simulated cause", "real wait")
	b.says("#jobs .job", "4di6h15m so farresourcesin 9d17h", "1ana1h (input)not recorded")
	b.search("cy")
	b.says(".story", "In the simulation it started at 2026-12-25 23:00:00 on n0, after waiting 5h30m.", "On the real cluster it waited 1h30m",
		"reconstructed by simulation: 4h for resources (not enough is free); 1h for begin", "does not record why it waited for the 30m before the load")
	b.expect(texts(".answer"), "")
	b.search("ana")
	b.says(".story", "By the input it started at 2026-12-25 17:00:00", "In the simulation it ended", "The input does not record why it waited.")
}

func TestAJobThatCannotBeJudgedGetsNoCause(t *testing.T) {
	d := capture()
	d.Jobs[2].Hold, d.Jobs[2].Notes = true, &cluster.Notes{Unread: "a bad field"}
	r := reportOn(t, d, hour)
	r.Pending = []Pending{{Job: "3", Cause: "held"}}
	b := open(t, desktop, r.Write)
	b.search("cy")
	b.says("#jobs .job", "unknown (not sure)")
	b.says(".story", "That is not sure: ", "a bad field")
	b.expect(`/held|hold/.test(byId("jobs").textContent + byId("why").textContent)`, "false")
}

func TestARequeuedJobIsNotSaidToHaveWaitedWhileItRan(t *testing.T) {
	down := host("n0")
	down.State = cluster.HostDown
	timeline, _, err := runTo(t, load(t, capture()), hour).Apply(cluster.PutHosts{Hosts: []cluster.Host{down}})
	must(t, err)
	b := open(t, desktop, reportOf(t, runTo(t, timeline, 4*hour)).Write)
	b.search("ana")
	b.says(".story", "its wait includes 2h of running", "by simulation: 3h for resources", "for the 1h before the load")
}

func TestHostsOutOfServiceAreNotIdle(t *testing.T) {
	d := site(3, record(1, "ana", 1, 0, 10*hour))
	d.Hosts[2].State, d.Hosts[2].Reason = cluster.HostDown, "bad DIMM"
	drained := host("n1")
	drained.State = cluster.HostDrain
	timeline, _, err := runTo(t, load(t, d), 5*hour).Apply(cluster.PutHosts{Hosts: []cluster.Host{drained}})
	must(t, err)
	b := open(t, desktop, reportOf(t, runTo(t, timeline, cluster.Forever)).Write)
	for _, c := range []struct {
		x, y    float64
		says    string
		hatched string
	}{{0.25, 0.85, ": down: bad DIMM", "true"}, {0.25, 0.5, ": no job here", "false"}, {0.75, 0.5, ": drained", "true"}} {
		b.do(chromedp.MouseClickXY(b.spot("#hosts .plot", c.x, c.y)))
		b.says("#hosts .details", c.says)
		b.expect(fmt.Sprintf(`(chart => {
			const copy = element("canvas").getContext("2d");
			copy.drawImage(chart, -%v * chart.width, -%v * chart.height);
			return copy.getImageData(0, 0, 14, 1).data.some(v => v > 0);
		})(all("canvas")[0])`, c.x, c.y), c.hatched)
	}
}

// longTable has more rows than a screen, and waits that sort otherwise as text.
func longTable() Section {
	sheet := measure.Sheet{Titles: []string{"who", ">wait"}, Rows: [][]string{{"u10", "9m"}, {"u2", "1h5m"}, {"u9", "2d"}}}
	for range 100 {
		sheet.Rows = append(sheet.Rows, []string{"x", "-"})
	}
	return Section{Title: "On top", Sheets: []measure.Sheet{sheet}}
}

func TestTablesSortAndKeepTheirHeadings(t *testing.T) {
	r := reportOn(t, capture(), 6*hour)
	r.Top = []Section{longTable()}
	b := open(t, desktop, r.Write)
	b.expect(`all("h2")[0].textContent`, "On top")
	const first = `all(".sortable td:first-child").slice(0, 3).map(e => e.textContent)`
	for _, step := range [][2]string{{"2", "u9,u2,u10"}, {"2", "u10,u2,u9"}, {"1", "u2,u9,u10"}} {
		b.click(".sortable th:nth-child(" + step[0] + ") button")
		b.expect(first, step[1])
	}
	b.expect(`(box => (box.scrollTop = 500, [box.scrollTop, box.querySelector("th").getBoundingClientRect().top - box.getBoundingClientRect().top]))(all(".table")[0])`, "500,0")
	b.expect(texts(listedIDs), "4|3|1|2")
	b.click("#jobs th:nth-child(2) button")
	b.expect(texts(listedIDs), "1|2|3|4")
}

func TestBackBringsBackTheSearchAndTheZoom(t *testing.T) {
	r := reportOn(t, capture(), 6*hour)
	b := open(t, desktop, r.Write)
	b.search("bo")
	b.click("#zoom-in")
	b.visit(r.Write)
	b.eval(`history.back()`)
	b.await(`location.hash && ` + ready)
	b.expect(`byId("search").value`, "bo")
	b.expect(texts(listedIDs), "2")
	b.expect(texts("#range"), "2026-12-25 21:00:00 to 2026-12-26 00:00:00")
}

const longCommand = "scontrol update job 48228 NumNodes=8 NumTasks=256 CPUsPerTask=1 MinCPUsNode=32 Partition=batch Features=cascadelake NumCPUs=256"

func TestOnAPhoneAndWithoutAMouse(t *testing.T) {
	r := reportOn(t, capture(), 6*hour)
	r.Title, r.Pending = strings.Repeat("long ", 30), []Pending{{Job: "4", Why: render.Say("%s", longCommand)}}
	b := open(t, phone, r.Write)
	b.expect(`all("header")[0].offsetHeight < 60`, "true")
	b.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
	b.expect(`all(".tiles b").filter(e => e.offsetHeight > 40 || e.scrollWidth > e.clientWidth).length`, "0")
	b.expect(`Math.min(...all(".levels span, .ticks span").map(e => e.getBoundingClientRect().height)) >= 12`, "true")
	b.expect(`all("#hosts .ticks span").map(e => e.getBoundingClientRect()).every((box, i, boxes) => boxes.length > 1 && (!i || boxes[i - 1].right <= box.left))`, "true")
	b.do(chromedp.TapXY(b.spot("#hosts .plot", 0.2, 0.15)))
	b.says("#hosts .details", "Job 1 of ana: 8 slots")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowDown, 4)))
	b.says("#hosts .details", "Job 2 of bo")
	b.do(chromedp.Focus(chromedp.CSS("#pending .plot")), chromedp.KeyEvent(kb.ArrowLeft))
	b.says("#pending .details", "mean 2, maximum 2")
	b.do(chromedp.Focus(chromedp.CSS(listedIDs+" button")), chromedp.KeyEvent(kb.Enter))
	b.says(".story", "It has been pending for 6h15m")
}

func TestPrintingLosesNothing(t *testing.T) {
	const paperWidth = 700
	r := reportOn(t, mixed(40), cluster.Forever)
	wide := measure.Sheet{Rows: make([][]string, 1)}
	for range 14 {
		wide.Titles, wide.Rows[0] = append(wide.Titles, ">slowdown"), append(wide.Rows[0], "+14m1s (+143%)")
	}
	r.Top = []Section{longTable(), {Title: "Wide", Sheets: []measure.Sheet{wide}}}
	r.Pending = []Pending{{Job: "1"}, {Job: "2", Why: render.Say("%s", longCommand)}}
	b := open(t, paperWidth, r.Write)
	media := func(name string) {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: name})
		must(t, err)
	}
	media("print")
	defer media("")
	b.eval(`dispatchEvent(new Event("beforeprint"))`)
	b.says("pre", "NumCPUs=256")
	b.expect(`all("#jobs .job").length`, "40")
	b.expect(texts("thead button"), "") // they would keep the headings from being repeated
	b.expect(`getComputedStyle(all("th")[0], "::before").content`, `"who"`)
	b.expect(`all("html, .table, pre").filter(e => e.scrollWidth > e.clientWidth).length`, "0")
	b.expect(`all(".table").filter(e => e.scrollHeight > e.clientHeight).length`, "0")
	b.expect(`(s => [s.printColorAdjust, s.backgroundColor])(getComputedStyle(all(".legend i")[0]))`, "exact,rgb(66, 105, 208)")
	b.eval(`dispatchEvent(new Event("afterprint"))`)
	b.expect(`all(".answer").map(e => e.open)`, "true,false")
}

func TestNamesStayText(t *testing.T) {
	d := mixed(9)
	d.Hosts[3].State, d.Hosts[3].Reason = cluster.HostDrain, markup
	r := reportOn(t, d, cluster.Forever)
	r.Pending = []Pending{{Job: "3", User: markup, Name: markup, Why: render.Say("%s", markup), Trace: render.Say("%s", markup)}}
	b := open(t, desktop, r.Write)
	b.search("3")
	b.do(chromedp.MouseClickXY(b.spot("#hosts .plot", 0.5, 0.9)))
	for _, selector := range []string{"h1", "pre", "#hosts .legend", "#hosts .details", "#jobs .job", ".story", ".sortable"} {
		b.says(selector, markup)
	}
	b.search(markup)
	b.says("#matches", "9 of 9 jobs", markup)
	b.expect(`document.images.length`, "0")
}

func TestTheThemeSwitches(t *testing.T) {
	b := open(t, desktop, reportOf(t, load(t, site(1))).Write)
	const paper = `getComputedStyle(document.body).backgroundColor`
	before := b.eval(paper)
	b.click("#theme")
	if b.eval(paper) == before {
		t.Errorf("the paper is still %s", before)
	}
}

func TestTheQueueAsItIsNow(t *testing.T) {
	r := reportOf(t, load(t, capture()))
	r.Review = nil
	b := open(t, desktop, r.Write)
	b.says("#about", "Nothing has been run")
	b.expect(texts("figure h3"), "Jobs on hosts")
	b.says("#jobs .job", "3Cy30m so farresources")
	b.do(chromedp.MouseClickXY(b.spot("#hosts .plot", 0.01, 0.85)))
	b.says("#hosts .details", "n2 at 2026-12-25 17:", "down: bad DIMM")
}

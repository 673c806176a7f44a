// Package html draws a report, a comparison or a sweep as one page that needs no network.
//
// Text and tables are written by html/template, which keeps names as text. The
// jobs and the series travel in the page as compressed JSON. From those the
// files in script/ draw the charts and the list of jobs.
package html

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"io"
	"io/fs"

	"github.com/whypend/whypend/alloc/sim/stats"
	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/render/measure"
)

//go:embed page.html page.css script/*.js
var files embed.FS

// SeriesParts is the length of the series in the JSON of a command that writes a page.
const SeriesParts = 250

const (
	widestName = 80
	colours    = 8 // how many page.css has, not counting the one for all other users
)

// A page is what page.html shows, in its order.
type page struct {
	Title       string
	Conclusions []string
	About       []string // what was measured, and how much of it is simulated
	Tiles       []tile
	Warnings    []string
	Top         []section
	Legend      []string // of the variants
	Data        *data    // nil if there is nothing for the script to draw
	Pending     []pendingJob
	PendingNote string
	Sections    []section
	Terms       []term
}

type tile struct{ Value, Label string }

// data is what the script reads. Times are seconds on the simulation's clock.
type data struct {
	Epoch   int64          `json:"epoch"`
	Forever int64          `json:"forever"`
	Began   int64          `json:"began"`
	Now     int64          `json:"now"`
	Whole   stats.Interval `json:"whole"`   // all that the charts can show
	Opening stats.Interval `json:"opening"` // what they show at first
	Series  []series       `json:"series"`

	// Only a report has these.
	Simulated bool              `json:"simulated"` // anything has been run
	Hosts     *hostChart        `json:"hosts,omitempty"`
	Jobs      []job             `json:"jobs,omitempty"`
	Unlisted  int               `json:"unlisted"`           // jobs past mostJobs
	Sampled   bool              `json:"sampled"`            // as study.Review has it
	Meanings  map[string]string `json:"meanings,omitempty"` // by cause
}

// A series is one run's pending jobs and busy slots, as [time, value] steps.
type series struct {
	stats.Interval
	Name    string     `json:"name"`
	Slots   int64      `json:"slots"`
	Pending [][2]int64 `json:"pending"`
	Busy    [][2]int64 `json:"busy"`
}

func newSeries(name string, r *stats.Report) series {
	pairs := func(steps stats.Steps) [][2]int64 {
		list := make([][2]int64, len(steps))
		for i, step := range steps {
			list[i] = [2]int64{step.At, step.Value}
		}
		return list
	}
	return series{r.Interval, name, r.Slots, pairs(r.PendingSteps()), pairs(r.BusySteps())}
}

// HasCharts reports whether there is any time to draw.
func (d *data) HasCharts() bool { return d.Hosts != nil || len(d.Series) > 0 }

// Packed returns the data as JSON, in gzip, in base64.
func (d *data) Packed() (string, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zip).Encode(d), zip.Close())
	return base64.RawURLEncoding.EncodeToString(packed.Bytes()), err
}

// Clock says what the charts' times are.
func (d *data) Clock() string {
	if d.Epoch == 0 {
		return "This input gives whypend no date, so times count from its time 0."
	}
	return "Times are in the cluster's own time zone, as its scheduler prints them, and not in yours. They are in UTC if the input has only Unix times."
}

func newData(setup *cluster.Setup) *data {
	return &data{Epoch: setup.Origin.Epoch, Forever: cluster.Forever, Series: []series{}}
}

// Style returns the style sheet.
func (page) Style() (template.CSS, error) {
	text, err := files.ReadFile("page.css")
	return template.CSS(text), err
}

// Scripts returns the files of script/. They share one scope, and nothing runs until all are read.
func (page) Scripts() ([]template.JS, error) {
	names, err := fs.Glob(files, "script/*.js")
	var scripts []template.JS
	for _, name := range names {
		text, errRead := files.ReadFile(name)
		scripts, err = append(scripts, template.JS(text)), errors.Join(err, errRead)
	}
	return scripts, err
}

func (p page) write(w io.Writer) error {
	t, err := template.ParseFS(files, "page.html")
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func clip(name string) string { return measure.Clip(name, widestName) }

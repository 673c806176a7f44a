package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/source"
)

// A reader is the state of reading one file or one command. Every key is given it.
type reader struct {
	file      source.File    // only its name; empty for a command
	state     *cluster.State // what a command applies to; nil for a file
	setup     *cluster.Setup // the state's, or the file's as far as it has been read
	now       int64
	resources map[string]*measure
	jobCount  int                        // jobs and array elements read so far
	named     map[string][]cluster.JobID // the file's jobs so far, by name

	line     int                    // of the item being read
	lines    map[cluster.Kind][]int // of each item of the description
	warnings []string
	warned   map[string]bool

	// Equal values share their memory, and are parsed once.
	names        map[string]string
	amounts      map[string][]cluster.Amount
	attrs        map[string][]cluster.Attr
	requirements map[string]*resreq.Requirement
	submissions  map[submission]job

	// These look at every host, so they are made when first needed.
	site       *resreq.Site
	submitters map[string]submitter

	submitted *job    // the last job with an sbatch or bsub key, so that one with both is refused
	signature []byte  // scratch: a map key for amounts or attrs
	inline    []value // scratch: the amounts that stand among an item's keys
}

func newReader(setup *cluster.Setup) *reader {
	r := &reader{
		setup:        setup,
		resources:    map[string]*measure{},
		named:        map[string][]cluster.JobID{},
		lines:        map[cluster.Kind][]int{},
		warned:       map[string]bool{},
		names:        map[string]string{},
		amounts:      map[string][]cluster.Amount{},
		attrs:        map[string][]cluster.Attr{},
		requirements: map[string]*resreq.Requirement{},
		submissions:  map[submission]job{},
		submitters:   map[string]submitter{},
	}
	for _, resource := range builtIns() {
		r.resources[resource.Name] = &measure{name: resource.Name, size: resource.Size, settled: true}
	}
	for _, resource := range setup.Resources {
		r.declare(resource)
	}
	for i := range setup.Hosts {
		for _, amount := range setup.Hosts[i].Total {
			if m := r.resources[amount.Resource]; m != nil && amount.Value > 0 {
				m.settled = true
			}
		}
	}
	return r
}

func (r *reader) declare(resource cluster.Resource) {
	if r.resources[resource.Name] == nil {
		r.resources[resource.Name] = &measure{resource.Name, resource.Size, resource.Size || resource.Total > 0}
	}
}

// withSizesMarked returns a copy of resources, with Size set on each whose amounts have carried a unit.
func (r *reader) withSizesMarked(resources []cluster.Resource) []cluster.Resource {
	resources = slices.Clone(resources)
	for i := range resources {
		resources[i].Size = resources[i].Size || r.resources[resources[i].Name].size
	}
	return resources
}

// completeSetup returns the setup so far with what cluster.New would add.
func (r *reader) completeSetup() *cluster.Setup {
	setup := *r.setup
	setup.Resources = r.withSizesMarked(setup.Resources)
	for _, builtIn := range slices.Backward(builtIns()) {
		if !slices.ContainsFunc(setup.Resources, func(other cluster.Resource) bool { return other.Name == builtIn.Name }) {
			setup.Resources = slices.Insert(setup.Resources, 0, builtIn)
		}
	}
	if len(setup.Queues) == 0 {
		setup.Queues = []cluster.Queue{defaultQueue()}
	}
	return &setup
}

func defaultQueue() cluster.Queue { return cluster.Queue{Name: "default", Hosts: cluster.AllHosts} }

func (r *reader) jobsNamed(name string) []cluster.JobID {
	if r.state != nil {
		return r.state.JobsNamed(name)
	}
	return r.named[name]
}

// hostNames expands a hostlist, or "all".
func (r *reader) hostNames(list string) ([]string, error) {
	if list != cluster.AllHosts {
		return hostlist.Expand(list, cluster.MaxHosts)
	}
	names := make([]string, len(r.setup.Hosts))
	for i := range names {
		names[i] = r.setup.Hosts[i].Name
	}
	return names, nil
}

// warn keeps each message once, with the first line that it holds for.
func (r *reader) warn(messages ...string) {
	for _, message := range messages {
		if r.warned[message] {
			continue
		}
		r.warned[message] = true
		if r.file.Name != "" {
			message = r.file.Errorf(r.line, "%s", message).Error()
		}
		r.warnings = append(r.warnings, message)
	}
}

// extendLines records line for the newest items of a kind, of which there are now count.
// One line may give many items, as a hostlist or a workload does.
func (r *reader) extendLines(kind cluster.Kind, count, line int) {
	lines := r.lines[kind]
	for len(lines) < count {
		lines = append(lines, line)
	}
	r.lines[kind] = lines
}

// locate puts FILE:LINE before an error of the reader's or of cluster.New.
func (r *reader) locate(err error) error {
	line := 0
	if placed, ok := errors.AsType[*lineError](err); ok {
		line = placed.line
	} else if item, ok := errors.AsType[*cluster.ItemError](err); ok && item.Index >= 0 && item.Index < len(r.lines[item.Kind]) {
		line = r.lines[item.Kind][item.Index]
	}
	return r.file.Errorf(line, "%s", err)
}

// pastedPrompt matches the line above a file that was copied from a terminal.
var pastedPrompt = regexp.MustCompile(`\A(\[[^\]\n]*\]|[^\s"'{]*) ?[$%] cat .*`)

// parseDocument returns the top-level map of a scenario file.
func parseDocument(file source.File) (root value, err error) {
	file.Text = file.Text[len(pastedPrompt.Find(file.Text)):]
	text := bytes.TrimSpace(file.Text)
	switch {
	case len(text) == 0:
		return root, errors.New("the file is empty; expected a scenario with hosts and jobs")
	case extension(file.Name) == ".json" || text[0] == '{' && json.Valid(text):
		root, err = parseJSON(file.Text)
	default:
		root, err = parseYAML(file.Text)
	}
	if err == nil && root.kind != mapKind {
		err = at(&root, root.expected("a scenario with keys such as hosts and jobs"))
	}
	return root, err
}

// readScenario reads a file. Given a setup, it reads only the file's jobs and
// workload, for that cluster.
func readScenario(file source.File, setup *cluster.Setup, seed *uint64) (loaded, error) {
	doc := &document{}
	if setup != nil {
		doc.Setup = *setup
	}
	r := newReader(&doc.Setup)
	r.file = source.File{Name: file.Name}
	root, err := parseDocument(file)
	if err != nil {
		return loaded{}, r.locate(err)
	}
	// A later version explains unknown keys, so it is named before them.
	if version := root.find("version"); version != nil {
		if _, err := versionCodec.read(r, version); err != nil {
			return loaded{}, r.locate(within(version, err))
		}
	}
	if setup != nil {
		root.items = r.workOnly(root.items)
	}
	if err := documentKeys.read(r, doc, &root); err != nil {
		return loaded{}, r.locate(err)
	}
	doc.Resources = r.withSizesMarked(doc.Resources)
	if doc.workload != nil {
		if doc.Jobs, err = doc.workload.generate(doc.Jobs, seed); err != nil {
			return loaded{}, r.locate(&lineError{doc.workload.line, err})
		}
		r.extendLines(cluster.KindJob, len(doc.Jobs), doc.workload.line)
	}
	numberJobs(doc.Jobs)
	return loaded{doc.Description, r.warnings, doc.workload != nil, r.locate}, nil
}

// workOnly drops the entries that describe a cluster rather than its work.
func (r *reader) workOnly(entries []value) []value {
	return slices.DeleteFunc(entries, func(entry value) bool {
		name := strings.ToLower(entry.key)
		if _, known := documentKeys.index[name]; !known || name == "jobs" || name == "workload" {
			return false
		}
		if entry.kind == listKind || entry.kind == mapKind {
			r.line = entry.line
			r.warn(fmt.Sprintf("%s is ignored: a workload file gives only jobs and workload", name))
		}
		return true
	})
}

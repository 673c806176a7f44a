package lsf

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/source"
)

// A reader builds a Description from a listing.
type reader struct {
	*listing
	cluster.Description
	clock      time.Time // the wall clock at time 0
	hosts      *hostIndex
	userGroups groups
	site       resreq.Site
	hasMemory  bool
	findings   []*finding
	byText     map[string]*finding

	parsed       map[string]parsedRequirement
	requirements requirementSet
	askedHosts   map[string]hostChoice
	held         holdings
}

// A finding is one kind of thing that is missing or not modelled, and where it was met.
type finding struct {
	text     string // if there are subjects, %s stands for them
	subjects []string
	seen     map[string]bool
	weakens  bool
	doubts   cluster.Answers
}

// Read builds the cluster that a capture shows, and returns warnings about
// what is missing or not modelled. The time of the capture becomes 0.
func Read(folder source.Folder) (cluster.Description, []string, error) {
	l, err := parseListing(folder)
	if err != nil {
		return cluster.Description{}, nil, err
	}
	r := &reader{
		listing: l, byText: map[string]*finding{}, userGroups: groups{},
		parsed: map[string]parsedRequirement{}, requirements: requirementSet{}, askedHosts: map[string]hostChoice{},
	}
	r.Origin.Scheduler = cluster.LSF
	r.Policy = cluster.Policy{Order: cluster.OrderPriority, Backfill: cluster.BackfillGreedy, Pick: cluster.PickSpread}
	r.noteMissingFiles()
	r.setClock()
	r.readParams()
	for _, group := range l.tables[userGroupsFile] {
		r.userGroups[strings.TrimSuffix(group.cell["GROUP_NAME"], "/")] = group.cell["USERS"]
	}
	if err := r.readHosts(); err != nil {
		return cluster.Description{}, nil, err
	}
	r.readSharedResources()
	r.site, r.hasMemory = r.Site(), anyHostHas(r.Hosts, cluster.MemName)
	r.readReservations()
	if err := r.readJobs(); err != nil {
		return cluster.Description{}, nil, err
	}
	r.settleHosts()
	r.settleSharedResources()
	r.readQueues()
	r.noteLocalTypes()
	r.readLimits()
	r.noteOmissions()
	warnings := r.report()
	return r.Description, warnings, nil
}

// warn records something that the user should know on loading.
func (r *reader) warn(text string, subjects ...string) *finding {
	f := r.byText[text]
	if f == nil {
		f = &finding{text: text, seen: map[string]bool{}}
		r.byText[text], r.findings = f, append(r.findings, f)
	}
	for _, subject := range subjects {
		if !f.seen[subject] {
			f.seen[subject], f.subjects = true, append(f.subjects, subject)
		}
	}
	return f
}

// gap records something that weakens answers, which therefore repeat it.
func (r *reader) gap(text string, subjects ...string) { r.warn(text, subjects...).weakens = true }

func (r *reader) report() (warnings []string) {
	for _, f := range r.findings {
		text := f.text
		if len(f.subjects) > 0 {
			text = strings.Replace(text, "%s", lists.SomeOf(f.subjects), 1)
		}
		warnings = append(warnings, text)
		if f.weakens {
			r.Origin.Gaps = append(r.Origin.Gaps, text)
		}
		if f.doubts != 0 {
			r.Origin.Omissions = append(r.Origin.Omissions, cluster.Omission{What: text, Doubts: f.doubts})
		}
	}
	return warnings
}

// has reports whether a file is there and says something. Only a command that
// may have nothing to list can leave an empty file and yet have worked.
func (r *reader) has(name string) bool {
	file, found := r.files[name]
	return found && (!isBlank(file) || !slices.Contains([]string{jobsFile, machinesFile, queuesFile, paramsFile}, name))
}

func (r *reader) noteMissingFiles() {
	var seen []string
	for _, command := range Commands() {
		if r.has(command.File) || slices.Contains(seen, command.File) {
			continue
		}
		seen = append(seen, command.File)
		state := "missing"
		if _, found := r.files[command.File]; found {
			state = "empty, not the output of " + command.Args[0]
		}
		f := r.warn(fmt.Sprintf("%s is %s: %s", command.File, state, command.Weakens))
		// Groups matter only where one is named, which is a gap of its own.
		f.weakens = command.File != hostGroupsFile && command.File != userGroupsFile
	}
}

func (r *reader) setClock() {
	if r.clock = r.now; !r.now.IsZero() {
		r.Origin.Epoch = r.now.Unix()
		return
	}
	r.gap(nowFile + " is missing: the time of the capture is taken from its newest job")
	r.clock = time.Date(2024, time.July, 1, 0, 0, 0, 0, time.UTC) // any leap year will do
	found := false
	for _, job := range r.jobs {
		for _, text := range []string{job.SubmitTime, job.StartTime} {
			d, ok := parseDate(text)
			if t, exists := d.nearest(r.clock, anyTime); ok && exists && (!found || t.After(r.clock)) {
				r.clock, found = t, true
				if d.year != 0 {
					r.Origin.Epoch = t.Unix()
				}
			}
		}
	}
}

func (r *reader) readParams() {
	r.LSF.Unit, _ = parseUnit(lookUp(r.params, unitParam)) // parseParams has checked it
	if r.LSF.Unit == 0 && r.has(paramsFile) {
		r.warn(paramsFile + " has no " + unitParam + ": sizes are taken to be in MB")
	}
	r.Submit.MaxArraySize, _ = parseWhole(lookUp(r.params, arraySizeParam))
	r.Submit.DefaultAccount = lookUp(r.params, projectParam)
	r.Submit.LastOfName = slices.Contains([]string{"1", "Y"}, strings.ToUpper(lookUp(r.params, lastOfNameParam)))
	for _, key := range []string{perTaskParam, perSlotParam} {
		r.LSF.PerTask = r.LSF.PerTask || strings.HasPrefix(strings.ToUpper(lookUp(r.params, key)), "Y")
	}
}

// A parsedRequirement is a requirement, and what had to be left out of it.
type parsedRequirement struct {
	req  *resreq.Requirement
	left []string
}

func (r *reader) requirement(text string) parsedRequirement {
	if p, seen := r.parsed[text]; seen {
		return p
	}
	req, left, err := resreq.Parse(text, r.site)
	if err != nil {
		left = []string{fmt.Sprintf("the requirement %.80q is not modelled: %v", text, err)}
	}
	req, dropped := without(req, r.hidden)
	for _, part := range dropped {
		left = append(left, part+" is not modelled: the capture does not show it")
	}
	r.parsed[text] = parsedRequirement{r.requirements.share(req), left}
	return r.parsed[text]
}

// hidden reports whether LSF knows more of a name than the capture shows. LSF
// accepts no job with an unknown name, and lshosts lists only yes-or-no ones.
func (r *reader) hidden(name string, amount bool) bool {
	switch name {
	case cluster.SlotsName, "maxslots", "hname":
		return false
	case cluster.GPUName, "ngpus":
		return !r.has(gpusFile)
	}
	if isMemory(name) {
		return !r.hasMemory
	}
	return r.site.Kind(name) == resreq.Unknown && (amount || !r.has(machinesFile))
}

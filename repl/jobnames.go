package repl

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
)

// This file reads the ways in which people name jobs.

// partOfJob matches Slurm's ids of a heterogeneous job's component (7+1) and of a step (7.0, 12_3.batch).
var partOfJob = regexp.MustCompile(`^(\d+(?:_\d+)?)(?:\+\d+)?(?:\.\w+)?$`)

// someElements matches 12_[1-5,9%2] and 12[1-5], also where squeue has cut one short, and 12_*.
var someElements = regexp.MustCompile(`^(\d+)(?:_?\[([\d,:%.-]*)\]?|_\*?)$`)

// parseJob reads the id of one job, element or whole array. It need not exist.
func parseJob(state *cluster.State, word string) (cluster.JobID, error) {
	if word == "last" {
		id, found := state.Last()
		if !found {
			return id, fmt.Errorf("no job has been submitted, so there is no %q", word)
		}
		return id, nil
	}
	if parts := partOfJob.FindStringSubmatch(word); parts != nil {
		word = parts[1]
	}
	id, err := cluster.ParseJobID(strings.Replace(word, "_[", "[", 1))
	if err != nil || id.Element != cluster.NoElement {
		return id, err
	}
	for range state.Elements(id) {
		return id, nil
	}
	for _, job := range state.Jobs() {
		if notes := job.Spec.Notes; notes != nil && slices.Contains(notes.OtherIDs, word) {
			return job.ID(), nil
		}
	}
	return id, nil
}

// An unknownJob is a well-formed id that the cluster does not have. Accounting may.
type unknownJob struct{ id cluster.JobID }

func (e unknownJob) Error() string { return fmt.Sprintf("there is no job %s", e.id) }

// mustExist returns an unknownJob for an id that the cluster does not have.
func mustExist(state *cluster.State, id cluster.JobID) error {
	for range state.Elements(id) {
		return nil
	}
	return unknownJob{id}
}

// An unknownName is a word that is neither an id nor the name of a job.
type unknownName struct{ word, hint string }

func (e unknownName) Error() string {
	return fmt.Sprintf("%.40q is not a job id or the name of a job%s", e.word, e.hint)
}

// A jobFinder looks up jobs for a user, whose own come first where a name fits several.
type jobFinder struct {
	state *cluster.State
	user  string
}

func (c *call) finder() jobFinder { return jobFinder{c.state, c.user} }

// jobID reads a JOB argument. If it is an id, the job need not exist.
func (c *call) jobID(word string) (cluster.JobID, error) {
	if id, err := parseJob(c.state, word); err == nil {
		return id, nil
	}
	ref, err := c.job(word)
	if err != nil {
		return cluster.JobID{}, err
	}
	return c.state.Job(ref).ID(), nil
}

// job finds a JOB argument that must be one job. Of an array that is its first waiting element.
func (c *call) job(word string) (cluster.Ref, error) {
	refs, err := c.finder().jobs(word)
	if err != nil {
		return cluster.NoJob, err
	}
	if ref, isOne := c.oneJob(refs); isOne {
		return ref, nil
	}
	first, last := c.state.Job(refs[0]).Spec.ID, c.state.Job(refs[len(refs)-1]).Spec.ID
	return cluster.NoJob, fmt.Errorf("%.40q names several jobs, such as %d and %d; give one id", word, first, last)
}

// oneJob returns the job that stands for some, if they are one job or all of one array.
func (c *call) oneJob(refs []cluster.Ref) (ref cluster.Ref, isOne bool) {
	number := c.state.Job(refs[0]).Spec.ID
	if slices.ContainsFunc(refs, func(ref cluster.Ref) bool { return c.state.Job(ref).Spec.ID != number }) {
		return cluster.NoJob, false
	}
	return c.finder().preferring(refs, (*cluster.Job).Waits, (*cluster.Job).OnHosts)[0], true
}

// preferring returns the jobs that pass the first test which any passes, else all.
func (f jobFinder) preferring(refs []cluster.Ref, tests ...func(*cluster.Job) bool) []cluster.Ref {
	for _, test := range tests {
		if passed := slices.DeleteFunc(slices.Clone(refs), func(ref cluster.Ref) bool { return !test(f.state.Job(ref)) }); len(passed) > 0 {
			return passed
		}
	}
	return refs
}

// jobs returns every job and element that a word names, of which there is at least one.
func (f jobFinder) jobs(word string) ([]cluster.Ref, error) {
	id, err := parseJob(f.state, word)
	if err == nil {
		refs, err := f.state.Find(id)
		if err != nil {
			return nil, unknownJob{id}
		}
		return refs, nil
	}
	if parts := someElements.FindStringSubmatch(word); parts != nil {
		return f.elements(word, parts[1], parts[2])
	}
	if word == "last" {
		return nil, err
	}
	return f.jobsNamed(word)
}

// elements returns those of an array that lie in some ranges. Ranges that were cut short stand for all.
func (f jobFinder) elements(word, array, ranges string) ([]cluster.Ref, error) {
	refs, err := f.jobs(array)
	if err != nil || !strings.HasSuffix(word, "]") || strings.Contains(ranges, ".") {
		return refs, err
	}
	ranges, _, _ = strings.Cut(ranges, "%")
	var spans [][3]int
	for item := range strings.SplitSeq(ranges, ",") {
		item, stride, _ := strings.Cut(item, ":")
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil {
			return nil, fmt.Errorf("%.40q is not a job id; expected one like 7, 12_3 or 12_[1-5]", word)
		}
		step, _ := strconv.Atoi(stride) // 0 if there is none
		spans = append(spans, [3]int{first, last, max(1, step)})
	}
	refs = slices.DeleteFunc(refs, func(ref cluster.Ref) bool {
		element := int(f.state.Job(ref).Element)
		return !slices.ContainsFunc(spans, func(s [3]int) bool { return s[0] <= element && element <= s[1] && (element-s[0])%s[2] == 0 })
	})
	if len(refs) == 0 {
		return nil, fmt.Errorf("there is no job %.40s", word)
	}
	return refs, nil
}

// jobsNamed returns the jobs of a name: the user's own before others', and those that wait before the rest.
func (f jobFinder) jobsNamed(name string) ([]cluster.Ref, error) {
	var refs []cluster.Ref
	var ownNames []string
	isOwn := func(job *cluster.Job) bool { return job.Spec.User == f.user }
	for ref, job := range f.state.Jobs() {
		if job.Spec.Name == name && name != "" {
			refs = append(refs, ref)
		} else if isOwn(job) && !job.Ended() {
			ownNames = append(ownNames, job.Spec.Name)
		}
	}
	if len(refs) > 0 {
		return f.preferring(f.preferring(refs, isOwn), (*cluster.Job).Waits, (*cluster.Job).OnHosts), nil
	}
	hint := nearest.Hint(name, slices.Compact(ownNames))
	if hint == "" {
		hint = "; expected an id like 7, 12[3] or 12_3"
	}
	return nil, unknownName{name, hint}
}

// splitIDs parts lists of ids, as squeue -j takes them: 7,8,12_[1,3].
func splitIDs(words []string) (ids []string) {
	for _, word := range words {
		if !looksLikeID(word) {
			ids = append(ids, word)
			continue
		}
		inBrackets := false
		ids = append(ids, strings.FieldsFunc(word, func(r rune) bool {
			inBrackets = r == '[' || inBrackets && r != ']'
			return r == ',' && !inBrackets
		})...)
	}
	return ids
}

func looksLikeID(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }

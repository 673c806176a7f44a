// Package jobname reads the ways in which people name jobs: by an id as Slurm or LSF prints it, by a name, or as last.
package jobname

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/nearest"
)

// partOfJob matches Slurm's ids of a heterogeneous job's component (7+1) and of a step (7.0, 12_3.batch).
var partOfJob = regexp.MustCompile(`^(\d+(?:_\d+)?)(?:\+\d+)?(?:\.\w+)?$`)

// someElements matches 12_[1-5,9%2] and 12[1-5], also where squeue has cut one short, and 12_*.
var someElements = regexp.MustCompile(`^(\d+)(?:_?\[([\d,:%.-]*)\]?|_\*?)$`)

// ParseID reads the id of one job, element or whole array. It need not exist.
func ParseID(state *cluster.State, word string) (cluster.JobID, error) {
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
	if MustExist(state, id) == nil {
		return id, nil
	}
	// Slurm also gives an array's element, or a heterogeneous job's component, a number of its own.
	for _, job := range state.Jobs() {
		if notes := job.Spec.Notes; notes != nil && slices.Contains(notes.OtherIDs, word) {
			return job.ID(), nil
		}
	}
	return id, nil
}

// An UnknownID is a well-formed id that the cluster does not have. The job may be in Slurm's accounting, or newer than the snapshot.
type UnknownID struct{ ID cluster.JobID }

func (e UnknownID) Error() string { return fmt.Sprintf("there is no job %s", e.ID) }

// MustExist returns an UnknownID for an id that the cluster does not have.
func MustExist(state *cluster.State, id cluster.JobID) error {
	for range state.Elements(id) {
		return nil
	}
	return UnknownID{id}
}

// An UnknownName is a word that is neither an id nor the name of a job.
type UnknownName struct{ word, hint string }

func (e UnknownName) Error() string {
	return fmt.Sprintf("%.40q is not a job id or the name of a job%s", e.word, e.hint)
}

// A Finder looks up jobs for a user, whose own come first where a name fits several.
type Finder struct {
	State *cluster.State
	User  string
}

// ID reads a JOB argument. If it is an id, the job need not exist.
func (f Finder) ID(word string) (cluster.JobID, error) {
	if id, err := ParseID(f.State, word); err == nil {
		return id, nil
	}
	ref, err := f.One(word)
	if err != nil {
		return cluster.JobID{}, err
	}
	return f.State.Job(ref).ID(), nil
}

// One finds a JOB argument that must be one job. Of an array it returns the first waiting element.
func (f Finder) One(word string) (cluster.Ref, error) {
	refs, err := f.All(word)
	if err != nil {
		return cluster.NoJob, err
	}
	if ref, isOne := f.AsOne(refs); isOne {
		return ref, nil
	}
	first, last := f.State.Job(refs[0]).Spec.ID, f.State.Job(refs[len(refs)-1]).Spec.ID
	return cluster.NoJob, fmt.Errorf("%.40q names several jobs, such as %d and %d; give one id", word, first, last)
}

// AsOne returns the job that stands for some, if they are one job or elements of one array.
func (f Finder) AsOne(refs []cluster.Ref) (ref cluster.Ref, isOne bool) {
	number := f.State.Job(refs[0]).Spec.ID
	if slices.ContainsFunc(refs, func(ref cluster.Ref) bool { return f.State.Job(ref).Spec.ID != number }) {
		return cluster.NoJob, false
	}
	return f.preferring(refs, (*cluster.Job).Waits, (*cluster.Job).OnHosts)[0], true
}

// Changeable reads an argument of a command that changes jobs: one id, or some elements
// of an array, as in 12_[1-5]. Of those it leaves out the ones that have ended. It takes no name.
func (f Finder) Changeable(word string) (ids []cluster.JobID, _ error) {
	if job, _, isStep := strings.Cut(word, "."); isStep && partOfJob.MatchString(word) {
		return nil, fmt.Errorf("%s is a step of job %s, and whypend changes only whole jobs", word, job)
	}
	id, err := ParseID(f.State, word)
	if err == nil {
		return []cluster.JobID{id}, MustExist(f.State, id)
	}
	if !someElements.MatchString(word) {
		return nil, err
	}
	refs, err := f.All(word)
	for _, ref := range refs {
		if job := f.State.Job(ref); !job.Ended() || len(refs) == 1 {
			ids = append(ids, job.ID())
		}
	}
	return ids, err
}

// preferring tries some tests in turn, and returns the jobs that pass the first which any job passes. If none does, it returns them all.
func (f Finder) preferring(refs []cluster.Ref, tests ...func(*cluster.Job) bool) []cluster.Ref {
	for _, test := range tests {
		if passed := slices.DeleteFunc(slices.Clone(refs), func(ref cluster.Ref) bool { return !test(f.State.Job(ref)) }); len(passed) > 0 {
			return passed
		}
	}
	return refs
}

// All returns every job and element that a word names, of which there is at least one.
func (f Finder) All(word string) ([]cluster.Ref, error) {
	id, err := ParseID(f.State, word)
	if err == nil {
		refs, err := f.State.Find(id)
		if err != nil {
			return nil, UnknownID{id}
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
func (f Finder) elements(word, array, ranges string) ([]cluster.Ref, error) {
	refs, err := f.All(array)
	if err != nil || !strings.HasSuffix(word, "]") || strings.Contains(ranges, ".") {
		return refs, err
	}
	ranges, _, _ = strings.Cut(ranges, "%")
	type span struct{ first, last, step int }
	var spans []span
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
		spans = append(spans, span{first, last, max(1, step)})
	}
	refs = slices.DeleteFunc(refs, func(ref cluster.Ref) bool {
		element := int(f.State.Job(ref).Element)
		return !slices.ContainsFunc(spans, func(s span) bool { return s.first <= element && element <= s.last && (element-s.first)%s.step == 0 })
	})
	if len(refs) == 0 {
		return nil, fmt.Errorf("there is no job %.40s", word)
	}
	return refs, nil
}

// jobsNamed returns the jobs of a name: the user's own before others', and those that wait before the rest.
func (f Finder) jobsNamed(name string) ([]cluster.Ref, error) {
	var refs []cluster.Ref
	var ownNames []string
	isOwn := func(job *cluster.Job) bool { return job.Spec.User == f.User }
	for ref, job := range f.State.Jobs() {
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
	return nil, UnknownName{name, hint}
}

// SplitIDs separates lists of ids, as squeue -j takes them: 7,8,12_[1,3].
func SplitIDs(words []string) (ids []string) {
	for _, word := range words {
		if !LooksLikeID(word) {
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

// LooksLikeID reports whether a word begins with a digit.
func LooksLikeID(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }

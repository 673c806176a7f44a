package cluster

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// NoElement is the Element of a job that is no array, and of a whole array.
const NoElement = -1

// A JobID names a job, a whole array, or one element of an array.
type JobID struct {
	Number  int64
	Element int32
}

// WholeJob returns the id of a plain job or of a whole array.
func WholeJob(number int64) JobID { return JobID{number, NoElement} }

func (id JobID) String() string {
	number := strconv.FormatInt(id.Number, 10)
	if id.Element == NoElement {
		return number
	}
	return number + "[" + strconv.Itoa(int(id.Element)) + "]"
}

// ParseJobID reads 7, 12[3] or 12_3.
func ParseJobID(text string) (JobID, error) {
	number, element, isElement := strings.Cut(text, "_")
	if inner, closed := strings.CutSuffix(text, "]"); closed && strings.Contains(inner, "[") {
		number, element, isElement = strings.Cut(inner, "[")
	}
	n, err := strconv.ParseUint(number, 10, 62)
	id := WholeJob(int64(n))
	if err == nil && isElement {
		n, err = strconv.ParseUint(element, 10, 31)
		id.Element = int32(n)
	}
	if err != nil {
		return JobID{}, fmt.Errorf("%.40q is not a job id; expected one like 7, 12[3] or 12_3", text)
	}
	return id, nil
}

// Compare orders job ids by number, then element.
func (id JobID) Compare(other JobID) int {
	return cmp.Or(cmp.Compare(id.Number, other.Number), cmp.Compare(id.Element, other.Element))
}

type idEntry struct {
	id  JobID
	ref Ref
}

func idBefore(a, b idEntry) bool {
	return a.id.Number < b.id.Number || a.id.Number == b.id.Number && a.id.Element < b.id.Element
}

// Jobs yields every job in the order of their ids.
func (s *State) Jobs() iter.Seq2[Ref, *Job] {
	return func(yield func(Ref, *Job) bool) {
		s.ids.Ascend(func(e idEntry) bool { return yield(e.ref, s.Job(e.ref)) })
	}
}

// Elements yields the job that an id names, or each element of a whole array,
// the last one first: it is the likeliest to be unfinished.
func (s *State) Elements(id JobID) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		top := id
		if id.Element == NoElement {
			top.Element = math.MaxInt32
		}
		s.ids.DescendLessOrEqual(idEntry{id: top}, func(e idEntry) bool {
			return e.id.Compare(id) >= 0 && yield(e.ref)
		})
	}
}

// Find returns the jobs that an id names, in order.
func (s *State) Find(id JobID) ([]Ref, error) {
	refs := slices.Collect(s.Elements(id))
	if len(refs) == 0 {
		return nil, fmt.Errorf("there is no job %s", id)
	}
	slices.Reverse(refs)
	return refs, nil
}

// findWhere returns the wanted ones among the jobs that an id names. If there are
// none, the error names the state that the job is in.
func (s *State) findWhere(id JobID, wanted func(*Job) bool) ([]Ref, error) {
	refs, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	state := s.Job(refs[len(refs)-1]).State
	if refs = slices.DeleteFunc(refs, func(ref Ref) bool { return !wanted(s.Job(ref)) }); len(refs) == 0 {
		return nil, fmt.Errorf("job %s is already %s", id, state)
	}
	return refs, nil
}

// FindOne returns the job that an id names. For a whole array that is its
// first waiting element, else its first running one, else its first.
func (s *State) FindOne(id JobID) (Ref, error) {
	refs, err := s.Find(id)
	if err != nil {
		return NoJob, err
	}
	for _, wanted := range []func(*Job) bool{(*Job).Waits, (*Job).OnHosts} {
		if i := slices.IndexFunc(refs, func(ref Ref) bool { return wanted(s.Job(ref)) }); i >= 0 {
			return refs[i], nil
		}
	}
	return refs[0], nil
}

// FindSpec returns the spec of the job that FindOne gives.
func (s *State) FindSpec(id JobID) (JobSpec, error) {
	ref, err := s.FindOne(id)
	if err != nil {
		return JobSpec{}, err
	}
	return *s.Job(ref).Spec, nil
}

// JobsNamed returns the jobs and whole arrays that have a name.
func (s *State) JobsNamed(name string) []JobID {
	var ids []JobID
	for _, job := range s.Jobs() {
		if job.Spec.Name == name {
			ids = append(ids, WholeJob(job.Spec.ID))
		}
	}
	return slices.Compact(ids)
}

package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// A listedJob is a job's record, or those of a heterogeneous job's components.
type listedJob struct {
	components []*record.Record
	number     int64
	elements   []int32
	throttle   int
}

func (j *listedJob) first() *record.Record { return j.components[0] }

// listJobs groups the components of heterogeneous jobs, and drops records that repeat an id.
func (r *reader) listJobs() ([]*listedJob, jobIndex) {
	index := jobIndex{
		byNumber: make(map[int64][]*listedJob, len(r.jobs)), aliases: map[int64]cluster.JobID{}, misleading: map[int64]bool{},
		forgotten: map[cluster.JobID]cluster.ConditionKind{}, progress: map[cluster.JobID]progress{},
	}
	var withoutElements []*listedJob
	listed, jobs := make([]listedJob, len(r.jobs)), make([]*listedJob, 0, len(r.jobs))
	var gaps tally
	seen := map[cluster.JobID]bool{}
	noIndexes := strconv.Itoa(values.NoValue32)
	for i, rec := range r.jobs {
		own := rec.Count("JobId")
		if own == 0 {
			rec.Fail("JobId", rec.Name(), errors.New("expected a number above 0"))
			continue
		}
		leader := rec.Count("HetJobId", "PackJobId")
		array, job := rec.Count("ArrayJobId"), &listed[i]
		job.components, job.number = r.jobs[i:i+1:i+1], cmp.Or(leader, array, own)
		// When an array's waiting elements are cancelled, their record stays, with no index.
		indexes := rec.Get("ArrayTaskId")
		if indexes == noIndexes || indexes == "" && array != 0 {
			withoutElements = append(withoutElements, job)
			continue
		}
		if indexes != "" {
			gaps.add(strings.Contains(indexes, "..."), "the list of array elements is cut off for job %s; capture with SLURM_BITSTR_LEN=0", rec.Name())
			if !job.readElements(indexes) {
				job.number, withoutElements = own, append(withoutElements, job)
				continue
			}
		}
		if own != job.number {
			index.aliases[own] = cluster.WholeJob(job.number)
			if len(job.elements) == 1 {
				index.aliases[own] = cluster.JobID{Number: job.number, Element: job.elements[0]}
			}
		}
		others := index.byNumber[job.number]
		if leader != 0 && len(others) > 0 {
			others[0].addComponent(rec)
			continue
		}
		isArray := job.elements != nil
		job.elements = slices.DeleteFunc(job.elements, func(element int32) bool {
			id := cluster.JobID{Number: job.number, Element: element}
			repeated := seen[id]
			seen[id] = true
			return repeated
		})
		if len(others) > 0 && (len(job.elements) == 0 || !isArray || others[0].elements == nil) {
			gaps.add(true, "job %s is listed twice; its first record counts", rec.Name())
			continue
		}
		if len(seen) > cluster.MaxJobs {
			r.err = rec.File.Errorf(rec.Line, "more than the limit of %d jobs and elements", cluster.MaxJobs)
			break
		}
		index.byNumber[job.number], jobs = append(others, job), append(jobs, job)
	}
	for _, job := range withoutElements {
		if len(index.byNumber[job.number]) == 0 {
			index.byNumber[job.number], jobs = []*listedJob{job}, append(jobs, job)
		}
	}
	gaps.report(r.gap)
	return jobs, index
}

// readElements reads ArrayTaskId, and reports whether it could. Of a list that
// scontrol has cut short with "...", it takes the items that are whole.
func (j *listedJob) readElements(indexes string) bool {
	if shown, _, cut := strings.Cut(indexes, "..."); cut {
		indexes = cmp.Or(shown[:max(0, strings.LastIndexByte(shown, ','))], "0")
	}
	var err error
	if j.elements, j.throttle, err = values.ParseArray(indexes); err != nil {
		j.first().Fail("ArrayTaskId", indexes, err)
		return false
	}
	j.throttle = cmp.Or(j.throttle, int(j.first().Count("ArrayTaskThrottle")))
	return true
}

// addComponent keeps the components in order, and leaves out those that have ended before the others.
func (j *listedJob) addComponent(rec *record.Record) {
	j.components = append(j.components, rec)
	slices.SortStableFunc(j.components, func(a, b *record.Record) int { return cmp.Compare(a.Count("JobId"), b.Count("JobId")) })
	j.components = slices.CompactFunc(j.components, func(a, b *record.Record) bool { return a.Name() == b.Name() })
	if going := slices.DeleteFunc(slices.Clone(j.components), isEnded); len(going) > 0 {
		j.components = going
	}
}

// noteOtherIDs keeps the numbers that Slurm gives an array's element and a heterogeneous job's components.
// They are what SLURM_JOB_ID and Slurm's mail carry.
func (j *listedJob) noteOtherIDs(out *cluster.JobRecord) {
	for _, component := range j.components {
		if own := component.Count("JobId"); own != j.number {
			out.Notes = cmp.Or(out.Notes, &cluster.Notes{})
			out.Notes.OtherIDs = append(out.Notes.OtherIDs, strconv.FormatInt(own, 10))
		}
	}
}

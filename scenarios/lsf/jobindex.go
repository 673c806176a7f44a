package lsf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
)

// A jobIndex finds the jobs that dependencies name.
type jobIndex struct {
	unfinished map[cluster.JobID]bool
	endState   map[cluster.JobID]string      // DONE or EXIT, where finished jobs are listed
	byName     map[string]map[string][]int64 // by user, then name
}

func (r *reader) indexJobs() (jobIndex, error) {
	index := jobIndex{map[cluster.JobID]bool{}, map[cluster.JobID]string{}, map[string]map[string][]int64{}}
	for _, job := range r.jobs {
		id, err := job.id()
		if err != nil {
			return index, r.files[jobsFile].Errorf(0, "%v", err)
		}
		whole := cluster.WholeJob(id.Number)
		if !index.unfinished[whole] && index.endState[whole] == "" {
			if index.byName[job.User] == nil {
				index.byName[job.User] = map[string][]int64{}
			}
			index.byName[job.User][job.Name] = append(index.byName[job.User][job.Name], id.Number)
		}
		if job.isPending() || job.holdsHosts() {
			index.unfinished[id], index.unfinished[whole] = true, true
		} else if index.endState[id] = job.State; index.endState[whole] != "EXIT" {
			index.endState[whole] = job.State
		}
	}
	return index, nil
}

// named returns a user's jobs of a name, or of a prefix and *, that came before a job.
func (x jobIndex) named(user, name string, before int64) []cluster.JobID {
	numbers := slices.Clone(x.byName[user][name])
	if prefix, wild := strings.CutSuffix(name, "*"); wild {
		for other, found := range x.byName[user] {
			if strings.HasPrefix(other, prefix) {
				numbers = append(numbers, found...)
			}
		}
	}
	slices.Sort(numbers)
	var ids []cluster.JobID
	for _, number := range numbers {
		if number < before {
			ids = append(ids, cluster.WholeJob(number))
		}
	}
	return ids
}

// readDependency keeps the conditions that still hold the job. bjobs prints
// them all, long after the jobs that they name have finished and gone.
func (j *jobReader) readDependency(index jobIndex) {
	if j.listed.Dependency == "" {
		return
	}
	after, left, err := parseDependency(j.listed.Dependency, func(kind cluster.ConditionKind, target jobRef) (waits []cluster.JobID) {
		ids := target.resolve(func(name string) []cluster.JobID { return index.named(j.job.User, name, j.job.ID) }, j.Submit.LastOfName)
		if len(ids) == 0 {
			j.leaveOut("a dependency", fmt.Sprintf("it depends on %.40q, which is not listed; that counts as met", target.name))
		}
		for _, id := range ids {
			switch state := index.endState[id]; {
			case index.unfinished[id], kind == cluster.AfterOK && state == "EXIT", kind == cluster.AfterNotOK && state == "DONE":
				waits = append(waits, id)
			case state == "":
				j.leaveOut("a dependency", "it depends on job "+id.String()+", which is not listed; that counts as met")
			}
		}
		return waits
	})
	if err != nil {
		j.unreadable("DEPENDENCY", j.listed.Dependency)
	}
	j.job.After = after
	j.leaveOut("a dependency", left...)
}

package scenarios

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/scenarios/lsf"
	"github.com/whypend/whypend/scenarios/slurm"
	"github.com/whypend/whypend/scenarios/source"
)

var requirementCodec = scalar("a requirement, as in span[hosts=1]", parseRequirement,
	func(req *resreq.Requirement) value { return textValue(req.String()) })

// parseRequirement gives equal texts one pointer, which is how the allocator
// knows equal requests.
func parseRequirement(r *reader, text string) (*resreq.Requirement, error) {
	if req, ok := r.requirements[text]; ok {
		return req, nil
	}
	if strings.ContainsFunc(text, func(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) }) {
		return nil, fmt.Errorf("%.60q holds a control character", text)
	}
	if r.site == nil {
		site := r.completeSetup().Site()
		r.site = &site
	}
	text = strings.Clone(text)
	req, warnings, err := resreq.Parse(oneLine(text), *r.site)
	if err != nil {
		return nil, err
	}
	r.warn(warnings...)
	r.requirements[text] = req
	return req, nil
}

// intern returns the one pointer for requirements that print as req does.
func (r *reader) intern(req *resreq.Requirement) *resreq.Requirement {
	text := req.String()
	if shared, ok := r.requirements[text]; ok {
		return shared
	}
	r.requirements[text] = req
	return req
}

// usageKey is the shorthand that sets one rusage item of a job's requirement.
func usageKey(resource string) key[job] {
	return key[job]{
		name: resource, schema: scalarSchema,
		doc: "Sets " + resource + " in the rusage of req, in the scope that it has there, else for each host.",
		read: func(r *reader, j *job, v *value) (err error) {
			usage := resreq.Usage{Resource: resource, Size: r.resources[resource].size}
			usage.All = usage.Size && strings.EqualFold(v.text, "all")
			if v.kind != nullKind && !usage.All {
				if usage.Amount, err = r.resources[resource].parse(v); err != nil {
					return err
				}
			}
			j.Req = r.intern(setUsage(j.Req, usage, v.kind == nullKind))
			return nil
		},
	}
}

// setUsage changes the members that hold the resource or a part of it, or, if
// none does, adds it to them all.
func setUsage(req *resreq.Requirement, usage resreq.Usage, remove bool) *resreq.Requirement {
	found := false
	changed := req.Map(func(s resreq.Single) resreq.Single {
		i := slices.IndexFunc(s.Usage, usage.Covers)
		if i < 0 {
			return s
		}
		found = true
		if remove {
			s.Usage = slices.DeleteFunc(s.Usage, usage.Covers)
			return s
		}
		item := &s.Usage[i]
		item.Amount, item.Size, item.All = usage.Amount, usage.Size, usage.All
		if usage.All {
			item.Scope = resreq.PerHost
		}
		return s
	})
	if found || remove {
		return changed
	}
	return req.Map(func(s resreq.Single) resreq.Single {
		s.Usage = append(s.Usage, usage)
		return s
	})
}

// A submitter turns a submit command's options into a job.
type submitter interface {
	Submit(user string, args []string, readScript func(path string) (source.File, error)) (cluster.JobRecord, []string, error)
}

type submission struct{ command, user, options string }

func submitKey(command string) key[job] {
	return key[job]{
		name: command, doc: "Options of " + command + ". The job's other keys override them.",
		fixed: true, schema: scalarSchema,
		read: func(r *reader, j *job, v *value) error {
			if v.kind == nullKind {
				return nil
			}
			if !v.isScalar() {
				return v.expected("the options of " + command + " as one piece of text")
			}
			if r.submitted == j {
				return errors.New("a job takes sbatch or bsub, not both")
			}
			record, err := r.submit(submission{command, j.User, v.text})
			record.ID, record.User = j.ID, j.User
			*j, r.submitted = record, j
			return err
		},
	}
}

func (r *reader) submit(s submission) (job, error) {
	if record, ok := r.submissions[s]; ok {
		return record, nil
	}
	s.options = strings.Clone(s.options)
	split, err := source.Words(oneLine(s.options))
	if err != nil {
		return job{}, err
	}
	args := source.Texts(split)
	if len(args) > 0 && args[0] == s.command {
		args = args[1:]
	}
	if r.submitters[s.command] == nil {
		if s.command == "sbatch" {
			r.submitters[s.command] = slurm.NewSubmitter(r.completeSetup(), r.now)
		} else {
			r.submitters[s.command] = lsf.NewSubmitter(r.completeSetup(), r.now, r.jobsNamed)
		}
	}
	record, warnings, err := r.submitters[s.command].Submit(s.user, args, func(path string) (source.File, error) {
		return source.File{}, fmt.Errorf("%.60q would be a job script, but this key takes options only", path)
	})
	if err != nil {
		return job{}, err
	}
	r.warn(warnings...)
	record.Req = r.intern(record.Req)
	if record.After == nil { // what a name stands for depends on the jobs so far
		r.submissions[s] = record
	}
	return record, nil
}

func readSlots(_ *reader, j *job, v *value) error {
	j.MinSlots, j.MaxSlots = 0, 0
	if v.kind == nullKind {
		return nil
	}
	if !v.isScalar() {
		return v.expected("a number or min-max")
	}
	least, most, err := parseRange(v.text, 1)
	j.MinSlots, j.MaxSlots = int(least), int(most)
	return err
}

// parseRange reads N or N-M.
func parseRange(text string, lowest int64) (first, last int64, err error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange || from == "" {
		first, err = parseWhole(strings.TrimSpace(text), lowest, math.MaxInt32)
		return first, first, err
	}
	if first, err = parseWhole(strings.TrimSpace(from), lowest, math.MaxInt32); err != nil {
		return 0, 0, err
	}
	last, err = parseWhole(strings.TrimSpace(to), first, math.MaxInt32)
	return first, last, err
}

func writeSlots(_ *writer, j *job) value {
	least := max(j.MinSlots, 1)
	switch {
	case j.MaxSlots > least:
		return textValue(fmt.Sprintf("%d-%d", least, j.MaxSlots))
	case j.MinSlots == 0 && j.MaxSlots == 0:
		return value{}
	}
	return numberValue(int64(least))
}

var errTooManyJobs = fmt.Errorf("more than %d jobs and array elements", cluster.MaxJobs)

func readArray(_ *reader, j *job, v *value) error {
	j.Elements = nil
	if v.kind == nullKind {
		return nil
	}
	if !v.isScalar() {
		return v.expected(`elements, as in "1-10%2"`)
	}
	ranges, throttle, throttled := strings.Cut(v.text, "%")
	if throttled {
		n, err := parseWhole(throttle, 0, math.MaxInt32)
		if err != nil {
			return err
		}
		j.Throttle = int(n)
	}
	for part := range strings.SplitSeq(ranges, ",") {
		bounds, stepText, stepped := strings.Cut(part, ":")
		first, last, err := parseRange(bounds, 0)
		step := int64(1)
		if err == nil && stepped {
			step, err = parseWhole(stepText, 1, math.MaxInt32)
		}
		if err != nil {
			return err
		}
		if int64(len(j.Elements))+(last-first)/step >= cluster.MaxJobs {
			return errTooManyJobs
		}
		for element := first; element <= last; element += step {
			j.Elements = append(j.Elements, int32(element))
		}
	}
	slices.Sort(j.Elements)
	j.Elements = slices.Compact(j.Elements)
	return nil
}

func spellElements(elements []int32) string {
	var parts []string
	for len(elements) > 0 {
		n, step := 1, int32(1)
		if len(elements) > 2 && elements[2]-elements[1] == elements[1]-elements[0] {
			step = max(elements[1]-elements[0], 1)
		}
		for n < len(elements) && elements[n]-elements[n-1] == step {
			n++
		}
		part := strconv.Itoa(int(elements[0]))
		if n > 1 {
			part += "-" + strconv.Itoa(int(elements[n-1]))
		}
		if step > 1 {
			part += ":" + strconv.Itoa(int(step))
		}
		parts, elements = append(parts, part), elements[n:]
	}
	return strings.Join(parts, ",")
}

var dependencyCodec = joined(scalar("a dependency, as in ok:2", parseDependency, spellDependency))

func parseDependency(_ *reader, text string) (*cluster.Dependency, error) {
	dependency, separator := &cluster.Dependency{Either: strings.Contains(text, "?")}, ","
	if dependency.Either {
		separator = "?"
		if strings.Contains(text, ",") {
			return nil, errors.New("conditions are joined either by , (and) or by ? (or), not by both")
		}
	}
	for part := range strings.SplitSeq(text, separator) {
		words := strings.Split(strings.TrimSpace(part), ":")
		index, err := parseChoice(strings.TrimPrefix(words[0], "after"), cluster.ConditionNames())
		kind := cluster.ConditionKind(index)
		switch {
		case err != nil && len(words) > 1:
			return nil, err
		case err != nil || (kind == cluster.Singleton) != (len(words) == 1):
			return nil, errMalformed
		case kind == cluster.Singleton:
			dependency.Conditions = append(dependency.Conditions, cluster.Condition{Kind: kind})
		}
		for _, word := range words[1:] {
			id, err := cluster.ParseJobID(strings.TrimSpace(word))
			if err != nil {
				return nil, err
			}
			dependency.Conditions = append(dependency.Conditions, cluster.Condition{Kind: kind, Job: id})
		}
	}
	return dependency, nil
}

func spellDependency(dependency *cluster.Dependency) value {
	if dependency == nil {
		return value{}
	}
	parts := make([]string, len(dependency.Conditions))
	for i, condition := range dependency.Conditions {
		if parts[i] = condition.Kind.String(); condition.Kind != cluster.Singleton {
			parts[i] += ":" + condition.Job.String()
		}
	}
	if dependency.Either {
		return textValue(strings.Join(parts, "?"))
	}
	return textValue(strings.Join(parts, ","))
}

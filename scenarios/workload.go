package scenarios

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/whypend/whypend/cluster"
)

// A workload describes jobs to generate. It is only read: a saved scenario
// lists the jobs that came of it.
type workload struct {
	line     int
	seed     int64
	gap      float64 // mean seconds between arrivals
	start    int64
	count    int
	duration int64
	users    cluster.Names
	mix      []shape
}

// A shape is one kind of job in a workload.
type shape struct {
	job     job
	weight  float64
	users   cluster.Names
	runtime distribution
}

// A distribution gives run times. With the zero distribution, a job runs to its time limit.
type distribution struct {
	least, most int64 // uniform; equal if fixed
	mean        int64 // exponential
}

var workloadCodec = codec[*workload]{
	read: func(r *reader, v *value) (*workload, error) {
		load, err := workloadKeys.record().read(r, v)
		load.line = v.line
		switch {
		case err != nil:
		case load.count == 0 && load.duration == 0:
			err = errors.New("expected count or duration, to say when arrivals stop")
		case len(load.mix) == 0:
			err = errors.New("expected at least one job shape in mix")
		}
		return &load, err
	},
	write:  func(*writer, *workload) value { return value{} },
	schema: workloadKeys.schema,
}

var workloadKeys = newTable("workload", workload{seed: 1},
	field("seed", "The same seed gives the same jobs on every machine. Default 1.", whole[int64](0, math.MaxInt64),
		func(w *workload) *int64 { return &w.seed }),
	field("rate", "The mean rate of Poisson arrivals, as in 30/h.", scalar("a rate, as in 30/h", parseRate, nil),
		func(w *workload) *float64 { return &w.gap }).identity(),
	field("start", "When arrivals begin. Default 0.", momentCodec,
		func(w *workload) *int64 { return &w.start }),
	field("count", "Arrivals stop after this many jobs.", whole[int](1, cluster.MaxJobs),
		func(w *workload) *int { return &w.count }),
	field("duration", "Arrivals stop after this long.", boundCodec,
		func(w *workload) *int64 { return &w.duration }),
	field("users", "Each job goes to one of these, evenly.", namesCodec,
		func(w *workload) *cluster.Names { return &w.users }),
	field("mix", "The shapes of job.", shapeKeys().list(nil),
		func(w *workload) *[]shape { return &w.mix }).identity(),
)

func shapeKeys() *table[shape] {
	keys := []key[shape]{
		field("weight", "How often this shape comes, against the others. Default 1.", scalar("a number above 0", parsePositive, nil),
			func(s *shape) *float64 { return &s.weight }),
		field("users", "Its users, in place of the workload's.", namesCodec,
			func(s *shape) *cluster.Names { return &s.users }),
		field("runtime", "A duration, {uniform: [MIN, MAX]} or {exponential: MEAN}.", distributionCodec,
			func(s *shape) *distribution { return &s.runtime }),
	}
	for _, k := range requestKeys {
		if k.name != "runtime" {
			keys = append(keys, key[shape]{name: k.name, doc: k.doc, schema: k.schema,
				read: func(r *reader, s *shape, v *value) error { return k.read(r, &s.job, v) }})
		}
	}
	return newTable("shape", shape{weight: 1}, keys...)
}

func parsePositive(_ *reader, text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(number > 1e-9 && number < 1e15) {
		return 0, errMalformed
	}
	return number, nil
}

// parseRate reads 30/h or 1/90s, and returns the mean gap.
func parseRate(r *reader, text string) (float64, error) {
	count, per, _ := strings.Cut(text, "/")
	if per = strings.TrimSpace(per); per != "" && per[0] > '9' { // a unit with no number
		per = "1" + per
	}
	jobs, err := parsePositive(r, count)
	seconds, timeErr := parseSeconds(per)
	if err != nil || timeErr != nil || seconds <= 0 {
		return 0, errMalformed
	}
	return float64(seconds) / jobs, nil
}

var distributionCodec = codec[distribution]{
	read: func(r *reader, v *value) (distribution, error) {
		if v.kind != mapKind {
			fixed, err := runtimeCodec.read(r, v)
			return distribution{least: fixed, most: fixed}, err
		}
		if len(v.items) != 1 {
			return distribution{}, errors.New("expected one of fixed, uniform and exponential")
		}
		return distributionKeys.record().read(r, v)
	},
	schema: func() *jsonschema.Schema { return anyOf(scalarSchema(), distributionKeys.schema()) },
}

var distributionKeys = newTable("runtime", distribution{},
	key[distribution]{name: "fixed", doc: "Every job runs this long.", schema: scalarSchema,
		read: func(r *reader, d *distribution, v *value) (err error) {
			d.least, err = runtimeCodec.read(r, v)
			d.most = d.least
			return err
		}},
	key[distribution]{name: "uniform", doc: "The shortest and the longest run time.", read: readUniform,
		schema: func() *jsonschema.Schema { return listSchema(scalarSchema()) }},
	field("exponential", "The mean run time.", runtimeCodec,
		func(d *distribution) *int64 { return &d.mean }),
)

func readUniform(r *reader, d *distribution, v *value) (err error) {
	if v.kind != listKind || len(v.items) != 2 {
		return v.expected("two durations, as in [10m, 1h]")
	}
	if d.least, err = runtimeCodec.read(r, &v.items[0]); err != nil {
		return err
	}
	if d.most, err = runtimeCodec.read(r, &v.items[1]); err == nil && d.most < d.least {
		err = errors.New("expected the shorter duration first")
	}
	return err
}

func (d distribution) draw(from random) int64 {
	if d.mean > 0 {
		return int64(min(max(math.Round(from.exponential(float64(d.mean))), 1), cluster.MaxTime))
	}
	return d.least + from.below(d.most-d.least+1)
}

// generate appends the workload's jobs, without ids.
func (w *workload) generate(jobs []job, seedOverride *uint64) ([]job, error) {
	seed := uint64(w.seed)
	if seedOverride != nil {
		seed = *seedOverride
	}
	if w.count == 0 && float64(w.duration)/w.gap > cluster.MaxJobs {
		return nil, errTooManyJobs
	}
	arrivals, shapes := newRandom(seed, arrivalStream), newRandom(seed, shapeStream)
	users, runtimes := newRandom(seed, userStream), newRandom(seed, runtimeStream)
	cumulative, total := make([]float64, len(w.mix)), 0.0
	for i := range w.mix {
		total += w.mix[i].weight
		cumulative[i] = total
	}
	jobs = slices.Grow(jobs, w.count)
	for n, clock := 0, 0.0; w.count == 0 || n < w.count; n++ {
		clock += arrivals.exponential(w.gap)
		if w.duration > 0 && clock >= float64(w.duration) {
			break
		}
		if clock > cluster.MaxTime {
			return nil, errors.New("the rate is too low: arrivals run past the end of the clock")
		}
		i, _ := slices.BinarySearch(cumulative, shapes.uniform()*total)
		shape := &w.mix[i]
		next := shape.job
		next.ID, next.Submit = unnumbered, w.start+int64(clock)
		next.User = shape.user(w.users, users)
		next.Runtime = shape.runtime.draw(runtimes)
		jobs = append(jobs, next)
	}
	return jobs, nil
}

func (s *shape) user(everyone cluster.Names, from random) string {
	switch {
	case s.job.User != "":
		return s.job.User
	case len(s.users) > 0:
		return s.users[from.below(int64(len(s.users)))]
	case len(everyone) > 0:
		return everyone[from.below(int64(len(everyone)))]
	}
	return defaultUser
}

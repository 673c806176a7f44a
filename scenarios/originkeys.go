package scenarios

import "github.com/whypend/whypend/cluster"

var originKeys = newTable("origin", cluster.Origin{},
	field("scheduler", "The real system that this was read from.", choice[cluster.Scheduler]("none", "slurm", "lsf"),
		func(o *cluster.Origin) *cluster.Scheduler { return &o.Scheduler }),
	field("epoch", "The date of time 0, on the site's clock.", dateCodec,
		func(o *cluster.Origin) *int64 { return &o.Epoch }),
	field("gaps", "What the capture lacked or whypend does not model.", linesCodec,
		func(o *cluster.Origin) *[]string { return &o.Gaps }),
	field("files", "The files that the capture should have had.", fileKeys.list(nil),
		func(o *cluster.Origin) *[]cluster.InputFile { return &o.Files }),
	field("omissions", "What is hidden or not modelled, and which answers are therefore not sure.", omissionKeys.list(nil),
		func(o *cluster.Origin) *[]cluster.Omission { return &o.Omissions }),
	field("altered", "The cluster was changed or run after it was read, so the scheduler's reasons are out of date.", flagCodec,
		func(o *cluster.Origin) *bool { return &o.Altered }),
)

var fileKeys = newTable("file", cluster.InputFile{},
	field("name", "The file's name.", nameCodec,
		func(f *cluster.InputFile) *string { return &f.Name }),
	field("missing", "The capture did not have it.", flagCodec,
		func(f *cluster.InputFile) *bool { return &f.Missing }),
)

var omissionKeys = newTable("omission", cluster.Omission{},
	field("what", "What is hidden or not modelled, as a clause.", proseCodec,
		func(o *cluster.Omission) *string { return &o.What }),
	field("doubts", "The kinds of answer that it may overturn.", answersCodec,
		func(o *cluster.Omission) *cluster.Answers { return &o.Doubts }),
	field("user", "It touches only these users.", namesCodec,
		func(o *cluster.Omission) *cluster.Names { return &o.Users }),
	field("account", "It touches only these accounts and those below them.", namesCodec,
		func(o *cluster.Omission) *cluster.Names { return &o.Accounts }),
	field("queue", "It touches only these queues.", namesCodec,
		func(o *cluster.Omission) *cluster.Names { return &o.Queues }),
	field("qos", "It touches only these QOS names.", namesCodec,
		func(o *cluster.Omission) *cluster.Names { return &o.QOS }),
	field("reservation", "It touches only jobs that name one of these reservations.", namesCodec,
		func(o *cluster.Omission) *cluster.Names { return &o.Reservations }),
	field("resource", "It touches only jobs that ask for this resource.", nameCodec,
		func(o *cluster.Omission) *string { return &o.Resource }),
	field("hosts", "It touches only jobs that the forecast starts on these hosts.", hostlistCodec,
		func(o *cluster.Omission) *string { return &o.Hosts }),
	field("multi_host", "It touches only jobs that need several hosts.", flagCodec,
		func(o *cluster.Omission) *bool { return &o.MultiHost }),
	field("unsubmitted", "It touches only jobs that the real scheduler has not seen.", flagCodec,
		func(o *cluster.Omission) *bool { return &o.Unsubmitted }),
)

var answersCodec = convert(words(nameCodec, ","), func(list []string) (set cluster.Answers, err error) {
	for _, word := range list {
		bit, err := parseChoice(word, cluster.AnswerNames())
		if err != nil {
			return 0, err
		}
		set |= 1 << bit
	}
	return set, nil
}, func(set cluster.Answers) (list []string) {
	for bit, name := range cluster.AnswerNames() {
		if set&(1<<bit) != 0 {
			list = append(list, name)
		}
	}
	return list
})

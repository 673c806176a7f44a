package scenarios

import (
	"math"
	"slices"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/resreq"
	"github.com/whypend/whypend/cluster/units"
)

var lsfKeys = newTable("lsf", cluster.LSFSettings{},
	field("unit", "The unit of a bare size in a requirement. Default MB.", unitCodec,
		func(s *cluster.LSFSettings) *int64 { return &s.Unit }),
	field("reserve", "What rusage without a scope is counted for.", either("host", "task"),
		func(s *cluster.LSFSettings) *bool { return &s.PerTask }),
)

var unitCodec = scalar("a unit, as in GB", func(_ *reader, text string) (int64, error) {
	if text[0] > '9' { // a unit with no number
		text = "1" + text
	}
	bytes, err := units.ParseSize(text, 0)
	if err != nil || bytes == 0 {
		return 0, errMalformed
	}
	return bytes, nil
}, func(bytes int64) value {
	if bytes == 0 {
		return value{}
	}
	text := units.Size(bytes)
	if len(text) == 2 && text[0] == '1' && bytes > 1 {
		text = text[1:] + "B"
	}
	return textValue(text)
})

var submitRuleKeys = newTable("submit", cluster.SubmitRules{},
	field("max_array_size", "sbatch wants every index below this, and bsub no more elements. Default: any.", countCodec,
		func(s *cluster.SubmitRules) *int { return &s.MaxArraySize }),
	field("listed_accounts", "sbatch refuses an account that the scenario does not list.", flagCodec,
		func(s *cluster.SubmitRules) *bool { return &s.ListedAccounts }),
	field("qos", "The QOS names that sbatch takes. Default: any.", words(nameCodec, ","),
		func(s *cluster.SubmitRules) *[]string { return &s.QOS }),
	field("updates", "Which of MemPerTres, TresPerTask and CpusPerTres scontrol update can change here.", words(nameCodec, ","),
		func(s *cluster.SubmitRules) *[]string { return &s.Updates }),
	field("default_queues", "bsub without -q chooses the first of these that takes the job.", words(nameCodec, ","),
		func(s *cluster.SubmitRules) *[]string { return &s.DefaultQueues }),
	field("default_account", "The project of bsub without -P.", nameCodec,
		func(s *cluster.SubmitRules) *string { return &s.DefaultAccount }),
	field("last_of_name", "A name in bsub -w is the last job of that name, not every one.", flagCodec,
		func(s *cluster.SubmitRules) *bool { return &s.LastOfName }),
)

var resourceKeys = newTable("resource", cluster.Resource{},
	field("name", "The resource's name. slots, mem and gpu are built in.", nameCodec,
		func(r *cluster.Resource) *string { return &r.Name }).identity(),
	field("size", "Its amounts are sizes. Left out, they are if they carry a unit.", flagCodec,
		func(r *cluster.Resource) *bool { return &r.Size }),
	key[cluster.Resource]{
		name: "shared", doc: "How much the whole cluster shares. Left out, each host has its own.", schema: scalarSchema,
		read: func(_ *reader, r *cluster.Resource, v *value) error {
			r.Shared = v.kind != nullKind
			return readOwnAmount(r, &r.Total, v)
		},
		write: func(_ *writer, r *cluster.Resource) value {
			if !r.Shared {
				return value{}
			}
			return spellAmount(r.Total, r.Size)
		},
	},
	key[cluster.Resource]{
		name: "unlisted", doc: "How much of a shared resource is in use by no listed job, for ever.", schema: scalarSchema,
		read:  func(_ *reader, r *cluster.Resource, v *value) error { return readOwnAmount(r, &r.Unlisted, v) },
		write: func(_ *writer, r *cluster.Resource) value { return spellAmount(r.Unlisted, r.Size) },
	},
	field("part_of", "The resource that this is one kind of, as gpu.a100 is of gpu.", nameCodec,
		func(r *cluster.Resource) *string { return &r.PartOf }),
	field("cache", "Units stay on the host under the cache_key of the job that held them.", flagCodec,
		func(r *cluster.Resource) *bool { return &r.Cache }),
	field("spill", "The resource that takes evicted units.", nameCodec,
		func(r *cluster.Resource) *string { return &r.Spill }),
	field("on_full", "What a job does that finds no room to grow.", either("wait", "preempt"),
		func(r *cluster.Resource) *bool { return &r.Preempt }),
	field("shards", "Its units are equal shares of the host's GPUs.", flagCodec,
		func(r *cluster.Resource) *bool { return &r.Shards }),
)

// readOwnAmount reads an amount among a resource's own keys, which may show it to be a size.
func readOwnAmount(resource *cluster.Resource, amount *int64, v *value) (err error) {
	if v.kind == nullKind {
		*amount = 0
		return nil
	}
	m := measure{size: resource.Size, settled: resource.Size || resource.Total > 0}
	*amount, err = m.parse(v)
	resource.Size = m.size
	return err
}

var hostAmounts = amountRules{dropZero: true}.codec()

var hostKeys = newTable("host", cluster.Host{},
	field("name", "A name, or a hostlist of equal hosts.", joined(scalar("a hostlist, as in n[01-04]", parseUniqueName, textValue)),
		func(h *cluster.Host) *string { return &h.Name }).identity(),
	field("threads", "The slots of a core, which are given out together.", countCodec,
		func(h *cluster.Host) *int { return &h.Threads }),
	field("attrs", "Facts that select can test.", attrsCodec,
		func(h *cluster.Host) *[]cluster.Attr { return &h.Attrs }),
	field("weight", "Under pick: slurm, lighter hosts go first.", whole[int](math.MinInt, math.MaxInt),
		func(h *cluster.Host) *int { return &h.Weight }),
	key[cluster.Host]{
		name: "state", doc: "A draining host keeps its jobs and takes no more.", schema: hostStateCodec.schema,
		read: func(r *reader, h *cluster.Host, v *value) (err error) {
			if h.State, err = hostStateCodec.readOrZero(r, v); h.State == cluster.HostOK {
				h.Reason, h.Status = "", ""
			}
			return err
		},
		write: func(w *writer, h *cluster.Host) value { return hostStateCodec.write(w, h.State) },
	},
	field("reason", "Why it is in that state.", proseCodec,
		func(h *cluster.Host) *string { return &h.Reason }),
	field("status", "The real scheduler's word for that state.", proseCodec,
		func(h *cluster.Host) *string { return &h.Status }),
	field("completing", "It is stuck clearing up after a job, and takes no new ones.", flagCodec,
		func(h *cluster.Host) *bool { return &h.Completing }),
	field("planned", "The real scheduler keeps it for a pending job that may not be listed.", flagCodec,
		func(h *cluster.Host) *bool { return &h.Planned }),
	field("unlisted", "Amounts in use by no listed job, for ever.", hostAmounts,
		func(h *cluster.Host) *[]cluster.Amount { return &h.Unlisted }),
	field("oversubscribed", "Its running jobs may hold more than it has.", flagCodec,
		func(h *cluster.Host) *bool { return &h.Oversubscribed }),
	field("sockets", "How many sockets share its slots.", countCodec,
		func(h *cluster.Host) *int { return &h.Sockets }),
	field("socket_gpus", "The GPUs on each socket, as in 2,2.", countsCodec,
		func(h *cluster.Host) *[]int { return &h.SocketGPUs }),
	field("ready", "It is powering down, and takes no job before this time.", momentCodec,
		func(h *cluster.Host) *int64 { return &h.ReadyAt }),
).withAmounts(hostAmounts, func(h *cluster.Host) *[]cluster.Amount { return &h.Total })

var hostStateCodec = choice[cluster.HostState](cluster.HostStateNames()...)

// mostJobsPerSlot is Slurm's bound on OverSubscribe.
const mostJobsPerSlot = 1<<15 - 1

var queueKeys = newTable("queue", cluster.Queue{Hosts: cluster.AllHosts},
	field("name", "The queue's name. The first queue is the default.", nameCodec,
		func(q *cluster.Queue) *string { return &q.Name }).identity(),
	field("hosts", "A hostlist. Default all.", hostlistCodec,
		func(q *cluster.Queue) *string { return &q.Hosts }),
	field("priority", "Jobs of higher queues go first.", priorityCodec,
		func(q *cluster.Queue) *int64 { return &q.Priority }),
	field("job_factor", "What weight_partition weighs.", weightCodec,
		func(q *cluster.Queue) *int64 { return &q.JobFactor }),
	field("max_time", "The longest time limit of a job.", boundCodec,
		func(q *cluster.Queue) *int64 { return &q.MaxTime }),
	field("min_hosts", "The fewest hosts of a job.", countCodec,
		func(q *cluster.Queue) *int { return &q.MinHosts }),
	field("max_hosts", "The most hosts of a job.", countCodec,
		func(q *cluster.Queue) *int { return &q.MaxHosts }),
	field("users", "Who may use it; ~NAME shuts one out.", namesCodec,
		func(q *cluster.Queue) *cluster.Names { return &q.Users }),
	field("accounts", "The accounts that may use it, with those below them.", namesCodec,
		func(q *cluster.Queue) *cluster.Names { return &q.Accounts }),
	field("qos", "The QOS names that may use it.", namesCodec,
		func(q *cluster.Queue) *cluster.Names { return &q.QOS }),
	field("state", "A stopped queue starts no job.", either("open", "stopped"),
		func(q *cluster.Queue) *bool { return &q.Stopped }),
	field("exclusive", "Each job takes whole hosts.", flagCodec,
		func(q *cluster.Queue) *bool { return &q.Exclusive }),
	field("exclusive_user", "Each host runs one user's jobs at a time.", flagCodec,
		func(q *cluster.Queue) *bool { return &q.Sharing.ExclusiveUser }),
	field("jobs_per_slot", "How many of its jobs may hold one slot at once. Default 1.", whole[int](0, mostJobsPerSlot),
		func(q *cluster.Queue) *int { return &q.Sharing.JobsPerSlot }),
	field("oversubscribe", "Whether all its jobs share slots, or only those that ask.", either("all", "asked"),
		func(q *cluster.Queue) *bool { return &q.Sharing.OnRequest }),
	field("max_socket_slots", "The most slots of one socket that its jobs may hold between them.", countCodec,
		func(q *cluster.Queue) *int { return &q.Sharing.SocketSlots }),
	field("closed", "It runs its jobs, but sbatch and bsub refuse new ones.", flagCodec,
		func(q *cluster.Queue) *bool { return &q.Closed }),
	field("deny_on_limit", "sbatch refuses a job that a limit would never let start.", flagCodec,
		func(q *cluster.Queue) *bool { return &q.DenyOnLimit }),
	field("no_exclusive", "bsub refuses -x.", flagCodec,
		func(q *cluster.Queue) *bool { return &q.NoExclusive }),
	field("defaults", "What fills in for a job.", queueDefaultKeys.record(),
		func(q *cluster.Queue) *cluster.QueueDefaults { return &q.Defaults }),
	field("max_mem_per_cpu", "sbatch adds CPUs to stay within this.", sizeCodec,
		func(q *cluster.Queue) *int64 { return &q.MaxMemPerCPU }),
	field("billing", "What one unit of each resource is billed; of a size, one GiB. Default: 1 for a slot.", weightsCodec,
		func(q *cluster.Queue) *[]cluster.Weight { return &q.Billing.Weights }),
	field("billing_by", "Whether a job is billed the sum of those terms, or the largest.", either("sum", "largest"),
		func(q *cluster.Queue) *bool { return &q.Billing.Largest }),
	field("preempted", "Under preempt: queue, how its jobs are preempted.", preemptibleKeys.record(),
		func(q *cluster.Queue) *cluster.Preemptible { return &q.Preempted }),
)

var queueDefaultKeys = newTable("defaults", cluster.QueueDefaults{},
	field("time", "The time limit of a job that gives none.", lengthCodec,
		func(d *cluster.QueueDefaults) *int64 { return &d.Time }),
	field("req", "Gives what a job's requirement lacks; its select is added to the job's.", requirementCodec,
		func(d *cluster.QueueDefaults) **resreq.Requirement { return &d.Req }),
	field("cpus_per_gpu", "sbatch's default for --cpus-per-gpu.", countCodec,
		func(d *cluster.QueueDefaults) *int { return &d.CPUsPerGPU }),
	field("mem_per_gpu", "sbatch's default for --mem-per-gpu.", sizeCodec,
		func(d *cluster.QueueDefaults) *int64 { return &d.MemPerGPU }),
)

var reservationKeys = newTable("reservation", cluster.Reservation{Hosts: cluster.AllHosts, End: cluster.Forever},
	field("name", "The reservation's name.", nameCodec,
		func(r *cluster.Reservation) *string { return &r.Name }).identity(),
	field("hosts", "A hostlist. Default all.", hostlistCodec,
		func(r *cluster.Reservation) *string { return &r.Hosts }),
	field("start", "When it begins. Default now.", momentCodec,
		func(r *cluster.Reservation) *int64 { return &r.Start }),
	field("end", "When it ends. Default never.", momentCodec,
		func(r *cluster.Reservation) *int64 { return &r.End }),
	field("every", "It comes again this much later, for ever.", boundCodec,
		func(r *cluster.Reservation) *int64 { return &r.Every }),
	field("users", "Who may name it. With neither users nor accounts it is maintenance.", namesCodec,
		func(r *cluster.Reservation) *cluster.Names { return &r.Users }),
	field("accounts", "The accounts that may name it.", namesCodec,
		func(r *cluster.Reservation) *cluster.Names { return &r.Accounts }),
	field("slots", "How many slots of each host it keeps. Default: the whole host.", countCodec,
		func(r *cluster.Reservation) *int { return &r.Slots }),
	field("shared", "What it keeps of shared resources. With no hosts, its jobs may use any.", hostAmounts,
		func(r *cluster.Reservation) *[]cluster.Amount { return &r.Shared }),
	field("magnetic", "Its users' jobs may use it unasked, if they end before it does.", flagCodec,
		func(r *cluster.Reservation) *bool { return &r.Magnetic }),
	field("flexible", "Its jobs may also use other hosts, and start before or after it.", flagCodec,
		func(r *cluster.Reservation) *bool { return &r.Flexible }),
	field("floats", "It always begins this much later than now, whatever start and end say.", boundCodec,
		func(r *cluster.Reservation) *int64 { return &r.Ahead }),
	field("first", "The jobs that name it stand before all others in line.", flagCodec,
		func(r *cluster.Reservation) *bool { return &r.First }),
)

var cacheKeys = newTable("cache", cluster.CacheEntry{},
	field("key", "The cache_key of the job that left it.", nameCodec,
		func(c *cluster.CacheEntry) *string { return &c.Key }).identity(),
	field("host", "The host that it lies on.", nameCodec,
		func(c *cluster.CacheEntry) *string { return &c.Host }).identity(),
	field("resource", "The resource that it takes up.", nameCodec,
		func(c *cluster.CacheEntry) *string { return &c.Resource }).identity(),
	key[cluster.CacheEntry]{
		name: "units", doc: "How much it takes up.", schema: scalarSchema, required: true,
		read: func(r *reader, c *cluster.CacheEntry, v *value) error {
			m, err := amountRules{}.measure(r, c.Resource)
			if err == nil {
				c.Units, err = m.parse(v)
			}
			return err
		},
		write: func(w *writer, c *cluster.CacheEntry) value { return spellAmount(c.Units, w.isSize[c.Resource]) },
	},
	field("used", "When it was last used. Default now.", momentCodec,
		func(c *cluster.CacheEntry) *int64 { return &c.Used }),
)

// builtIns are the resources that need no declaration.
func builtIns() []cluster.Resource {
	return []cluster.Resource{{Name: cluster.SlotsName}, {Name: cluster.MemName, Size: true}, {Name: cluster.GPUName}}
}

func isBuiltIn(resource cluster.Resource) bool { return slices.Contains(builtIns(), resource) }

package sbatch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/cluster/hostlist"
	"github.com/whypend/whypend/cluster/nearest"
	"github.com/whypend/whypend/scenarios/internal/lists"
	"github.com/whypend/whypend/scenarios/slurm/internal/gres"
	"github.com/whypend/whypend/scenarios/slurm/internal/request"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
)

// These are the checks that the real sbatch and its controller make, as seen on
// 22.05 and 26.05. A request that no node or partition can meet needs none: the
// allocator says that it never starts.

func (o *options) refuse(format string, args ...any) {
	o.refused = lists.AppendNew(o.refused, fmt.Sprintf(format, args...))
}

// refuseIfNewer notes a request that 22.05 takes and 26.05 does not.
func (o *options) refuseIfNewer(what string) {
	o.unmodelled = lists.AppendNew(o.unmodelled, what+", which newer releases of sbatch refuse")
}

// checkCombinations finds options that exclude or need each other.
func (o *options) checkCombinations() {
	for _, pair := range [][2]string{
		{"mem", "mem-per-cpu"}, {"mem", "mem-per-gpu"}, {"mem-per-cpu", "mem-per-gpu"}, {"cpus-per-task", "cpus-per-gpu"},
		{"ntasks-per-gpu", "gpus-per-task"}, {"ntasks-per-gpu", "gpus-per-socket"}, {"ntasks-per-gpu", "ntasks-per-node"},
		{"core-spec", "thread-spec"},
	} {
		if o.has(pair[0]) && o.has(pair[1]) {
			o.refuse("--%s and --%s cannot be given together", pair[0], pair[1])
		}
	}
	if o.has("exclusive") && o.has("oversubscribe") {
		o.refuseIfNewer("--exclusive beside --oversubscribe")
	}
	if o.timeMin > 0 && o.timeLimit > 0 && o.timeMin > o.timeLimit {
		o.refuse("--time-min is longer than --time")
	}
	if o.gpusPerSocket != "" && o.sockets == 0 {
		o.refuse("--gpus-per-socket needs --sockets-per-node")
	}
	o.checkGPUs()
}

func (o *options) checkGPUs() {
	count := func(list string) int64 {
		all, _ := gres.Parse(list) // checked with its option
		return gres.CountGPUs(all)
	}
	inAll, forTask := count(o.GresPerJob), count(o.GresPerTask)
	onNode := max(count(o.GresPerNode), count(o.gpusPerNode))
	switch {
	case inAll > 0 && inAll < o.MinNodes:
		o.refuse("--gpus=%d is less than one GPU for each of %d nodes", inAll, o.MinNodes)
	case inAll > 0 && onNode > 0 && inAll%onNode != 0:
		o.refuse("--gpus=%d is no multiple of the %d GPUs on each node", inAll, onNode)
	case inAll > 0 && onNode > 0 && o.MaxNodes > 0 && (inAll/onNode < o.MinNodes || inAll/onNode > o.MaxNodes):
		o.refuse("--gpus=%d with %d on each node takes %d nodes, which --nodes does not allow", inAll, onNode, inAll/onNode)
	case inAll > 0 && forTask > 0 && (inAll%forTask != 0 || o.Tasks > 0 && inAll/forTask != o.Tasks):
		o.refuse("--gpus=%d is not the number of tasks times --gpus-per-task", inAll)
	case forTask > 0 && inAll+o.Tasks+o.MinNodes+o.TasksPerNode == 0:
		o.refuse("--gpus-per-task needs --ntasks, --nodes or --gpus")
	case forTask > 0 && inAll+o.Tasks+o.MinNodes == 0:
		o.refuseIfNewer("--gpus-per-task without --ntasks, --nodes or --gpus")
	case count(o.GresPerNode) > 0 && count(o.gpusPerNode) > 0:
		o.refuseIfNewer("--gres=gpu beside --gpus-per-node")
	case inAll+onNode+forTask > 0 || o.gpusPerSocket != "":
	case o.TasksPerGPU > 0 && o.Tasks == 0:
		o.refuse("--ntasks-per-gpu needs GPUs or --ntasks")
	case o.TasksPerGPU == 0 && o.Memory.Per == request.MemoryPerGPU:
		o.refuse("--mem-per-gpu needs GPUs")
	case o.TasksPerGPU == 0 && o.CPUsPerGPU > 0:
		o.refuseIfNewer("--cpus-per-gpu without GPUs")
	}
}

// checkAtSite compares a component's options with what the cluster has.
func (s *Submitter) checkAtSite(o *options, user string) {
	setup := s.site.Setup
	if most := setup.Submit.MaxArraySize; most > 0 && len(o.elements) > 0 && int(slices.Max(o.elements)) >= most {
		o.refuse("its array goes up to index %d, and the highest allowed is %d (MaxArraySize)", slices.Max(o.elements), most-1)
	}
	if o.account != "" && setup.Submit.ListedAccounts {
		if accounts := accountNames(setup); !slices.Contains(accounts, o.account) {
			o.refuse("there is no account %.40s%s", o.account, nearest.Hint(o.account, accounts))
		}
	}
	for _, qos := range values.List(o.qos) {
		if known := setup.Submit.QOS; len(known) > 0 && !slices.Contains(known, qos) {
			o.refuse("there is no QOS %.40s%s", qos, nearest.Hint(qos, known))
		}
	}
	s.checkPartitions(o)
	s.checkLicenseChoices(o)
	if setup.Origin.Scheduler != cluster.Slurm {
		return
	}
	if user != "root" && (o.has("uid") || o.has("gid")) {
		o.refuse("only root may give --uid or --gid")
	}
	s.checkDeadline(o)
	s.checkExcluded(o)
}

func (s *Submitter) checkPartitions(o *options) {
	var all, unknown []string
	for _, queue := range s.site.Setup.Queues {
		all = append(all, queue.Name)
	}
	names, open := strings.Split(o.Partition, ","), false
	for _, name := range names {
		if open = open || !s.site.Queue(name).Closed; name != "" && !slices.Contains(all, name) {
			unknown = append(unknown, name)
		}
	}
	switch {
	case !open && s.site.Queue(o.Partition).Stopped:
		o.refuse("partition %s is inactive, and takes no new jobs", cmp.Or(o.Partition, all[0]))
	case !open:
		o.refuse("partition %s is draining, and takes no new jobs", cmp.Or(o.Partition, all[0]))
	case len(unknown) > 0 && len(unknown) < len(names): // the allocator would make do with the others
		o.refuse("there is no partition %.40s%s", unknown[0], nearest.Hint(unknown[0], all))
	}
}

// checkLicenseChoices refuses a:1|b:9 if the cluster has too few of either, though the job needs only one.
func (s *Submitter) checkLicenseChoices(o *options) {
	if !strings.Contains(o.Licenses, "|") {
		return
	}
	choices, _ := gres.ParseLicenses(strings.ReplaceAll(o.Licenses, "|", ",")) // checked with its option
	for _, choice := range choices {
		if license, known := s.site.Resources[s.site.License(choice.Name)]; known && choice.Count > license.Total {
			o.refuse("one of its choices is %d of licence %s, and the cluster has %d", choice.Count, choice.Name, license.Total)
		}
	}
}

func (s *Submitter) checkDeadline(o *options) {
	epoch := s.site.Setup.Origin.Epoch
	if o.deadline == "" || epoch == 0 {
		return
	}
	deadline, _, err := values.ParseBegin(o.deadline, epoch+s.now)
	if least := cmp.Or(o.timeMin, o.timeLimit); err == nil && least < cluster.Forever && deadline < epoch+s.now+least {
		o.refuse("it could not end by its --deadline, even if it started now")
	}
}

func (s *Submitter) checkExcluded(o *options) {
	if o.Exclude == "" || len(s.site.Setup.Hosts) == 0 {
		return
	}
	known := map[string]bool{}
	for _, host := range s.site.Setup.Hosts {
		known[host.Name] = true
	}
	names, _ := hostlist.Expand(o.Exclude, cluster.MaxHosts) // checked with its option
	if names = slices.DeleteFunc(names, func(name string) bool { return known[name] }); len(names) > 0 {
		// A capture leaves out cloud nodes that are powered down, so this is no certain refusal.
		o.unmodelled = append(o.unmodelled, "--exclude of "+lists.SomeOf(names)+", which sbatch refuses if there is no such node")
	}
}

func accountNames(setup *cluster.Setup) (names []string) {
	for _, account := range setup.Accounts {
		names = append(names, account.Name)
	}
	return names
}

// spellNames gives the account and the QOS the cluster's own spelling, since Slurm ignores their case.
func (s *Submitter) spellNames(o *options) {
	setup := s.site.Setup
	if setup.Origin.Scheduler == cluster.Slurm { // a capture's are in lower case
		o.account, o.qos = strings.ToLower(o.account), strings.ToLower(o.qos)
	}
	if o.account+o.qos == "" {
		return
	}
	accounts, qos := accountNames(setup), slices.Clone(setup.Submit.QOS)
	for _, queue := range setup.Queues {
		accounts, qos = append(accounts, queue.Accounts...), append(qos, queue.QOS...)
	}
	for _, limit := range setup.Limits {
		accounts, qos = append(accounts, limit.Accounts...), append(qos, limit.QOS...)
	}
	for _, reservation := range setup.Reservations {
		accounts = append(accounts, reservation.Accounts...)
	}
	o.account, o.qos = spelledAs(o.account, accounts), spelledAs(o.qos, qos)
}

// spelledAs returns the first of the names that differs only in case, unless one is the same.
func spelledAs(name string, filters []string) string {
	found := ""
	for _, filter := range filters {
		if known := strings.TrimPrefix(filter, "~"); known == name || found == "" && strings.EqualFold(known, name) {
			found = known
		}
	}
	return cmp.Or(found, name)
}

// checkGrants refuses a QOS that the user's association does not have.
func (s *Submitter) checkGrants(o *options, name string) {
	user, _ := s.owner(name)
	account := cmp.Or(o.account, user.Account)
	association := s.site.Setup.AssociationOf(name, account, s.site.Queue(o.Partition).Name)
	if association == nil || name == "root" {
		return
	}
	for _, qos := range values.List(cmp.Or(o.qos, association.DefaultQOS)) {
		if known := s.site.Setup.Submit.QOS; !association.QOS.Admits(qos) && (len(known) == 0 || slices.Contains(known, qos)) {
			o.refuse("user %s may not use QOS %.40s with account %s; choose from %s", name, qos, account, strings.Join(association.QOS, ", "))
		}
	}
}

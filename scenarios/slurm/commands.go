package slurm

import (
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/whypend/whypend/scenarios/slurm/internal/record"
	"github.com/whypend/whypend/scenarios/slurm/internal/values"
	"github.com/whypend/whypend/scenarios/source"
)

// Commands lists the read-only commands that make a capture. With -a they
// show hidden partitions too, whose jobs hold nodes like any others.
func Commands() []source.Command {
	return []source.Command{
		{File: nodesFile, Args: []string{"scontrol", "-a", "-d", "show", "nodes"}, Deniable: true,
			Weakens: "no node is known, so no job can be placed"},
		{File: jobsFile, Args: []string{"scontrol", "-a", "-d", "show", "jobs"},
			Weakens: "no job is known, so what is in use never comes free"},
		{File: partitionsFile, Args: []string{"scontrol", "-a", "show", "partitions"}, Optional: true,
			Weakens: "the partitions' limits, defaults and tiers are unknown"},
		{File: reservationsFile, Args: []string{"scontrol", "show", "reservations"}, Optional: true,
			Weakens: "a wait for a reservation or for maintenance cannot be seen"},
		{File: licensesFile, Args: []string{"scontrol", "show", "licenses"}, Optional: true,
			Weakens: "a wait for a licence cannot be seen"},
		{File: configFile, Args: []string{"scontrol", "show", "config"}, Optional: true,
			Then:    func(config source.File) []source.Command { return configOf(config).furtherCommands() },
			Weakens: "the default memory and the scheduler's settings are unknown"},
		{File: accountingFile, Args: []string{"scontrol", "show", "assoc_mgr"}, Optional: true,
			Weakens: "a wait for a QOS or association limit cannot be seen"},
	}
}

// CommandsFor returns those of Commands that a question needs. One that only lists
// nodes, jobs or partitions needs few, and a site with no database has no limits to list.
func CommandsFor(listsOnly bool) []source.Command {
	all := Commands()
	index := func(file string) int {
		return slices.IndexFunc(all, func(c source.Command) bool { return c.File == file })
	}
	config, accounting := &all[index(configFile)], all[index(accountingFile)]
	config.Then = func(file source.File) []source.Command {
		if listsOnly {
			return nil
		}
		c := configOf(file)
		if c.config.Has("AccountingStorageType") && !c.settingHas("AccountingStorageType", "slurmdbd") {
			return c.furtherCommands()
		}
		return append(c.furtherCommands(), accounting)
	}
	return slices.DeleteFunc(all, func(c source.Command) bool {
		return c.File == accountingFile || listsOnly && (c.File == reservationsFile || c.File == licensesFile)
	})
}

// configOf returns a capture that has only a configuration.
func configOf(file source.File) *capture {
	c := &capture{config: record.New(configLayout(), &file, 0)}
	_ = c.parseConfig(&file) // a bad one gives no settings, and loading reports it
	return c
}

// furtherCommands lists the commands that only some configurations make worth running.
func (c *capture) furtherCommands() []source.Command {
	return slices.Concat(c.accountingCommands(), c.topologyCommands(), c.priorityCommands())
}

// accountingCommands are those that matter if the site keeps QOS and associations in a database.
func (c *capture) accountingCommands() []source.Command {
	qosMatters := c.settingIsOn("AccountingStorageEnforce", "none") || c.settingHas("PreemptType", "qos") || c.config.Count("PriorityWeightQOS") > 0
	if !qosMatters || !c.settingHas("AccountingStorageType", "slurmdbd") {
		return nil
	}
	showAssociations := []string{"sacctmgr", "-P", "show", "assoc"}
	if name := c.config.Get("ClusterName"); name != "" {
		showAssociations = append(showAssociations, "cluster="+name)
	}
	return []source.Command{
		{File: qosFile, Args: []string{"sacctmgr", "-P", "show", "qos"}, Optional: true,
			Weakens: "the flags of a QOS, and the limits of one that nobody uses, are unknown"},
		{File: associationsFile, Args: showAssociations, Optional: true,
			Weakens: "which QOS a user has by default, or may name, is unknown"},
	}
}

// topologyCommands is empty unless the site has a tree or blocks.
func (c *capture) topologyCommands() []source.Command {
	if !c.settingHas("TopologyPlugin", "tree", "block") {
		return nil
	}
	return []source.Command{{File: topologyFile, Args: []string{"scontrol", "show", "topology"}, Optional: true,
		Weakens: "a job on several nodes may get others, or wait longer"}}
}

const sprioFormat = "%i|%r|%u|%o|%Y|%S|%A|%B|%F|%J|%P|%n|%Q|%N|%T"

// priorityCommands are those that matter if the site has weights.
func (c *capture) priorityCommands() (commands []source.Command) {
	if c.weighsAnything() {
		commands = append(commands, source.Command{File: sprioFile, Args: []string{"sprio", "-o", sprioFormat}, Optional: true, Quiet: true,
			Weakens: "the parts of a priority are worked out here, and may differ from Slurm's"})
	}
	if c.weightOf("FairShare") > 0 {
		commands = append(commands, source.Command{File: sshareFile, Args: []string{"sshare", "-a", "-l", "-P"}, Optional: true,
			Weakens: "a new job's fair share is worked out here, and may differ from Slurm's"})
	}
	return commands
}

// sacctArgs is a line of sacct for the cluster that scontrol shows. Of the two, only scontrol follows SLURM_CLUSTERS by itself.
func sacctArgs(options ...string) []string {
	args := append([]string{"sacct"}, options...)
	if clusters := os.Getenv("SLURM_CLUSTERS"); clusters != "" {
		args = append(args, "-M", clusters)
	}
	return args
}

// sacctBetween lists everyone's jobs that were eligible or running between two times, without their steps.
func sacctBetween(since, until, fields string) []string {
	return sacctArgs("-a", "-X", "-P", "-S", since, "-E", until, "-o", fields)
}

// historyFields are those that every release's sacct has.
const historyFields = "JobIDRaw,User,Account,QOS,Partition,State,Submit,Eligible,Start,End,Timelimit,NNodes,NCPUS,AllocTRES,ReqTRES,NodeList"

// HistoryCommand is the command that lists the jobs of the last so many seconds.
func HistoryCommand(seconds int64) source.Command {
	sacct := func(since, fields string) []string { return sacctBetween(since, "now", fields) }
	// Before 20.11 the start must be a date, and before 19.05 there are no constraints.
	date := time.Unix(max(0, time.Now().Unix()-seconds), 0).Format(values.StampLayout)
	return source.Command{
		File: historyFile, Optional: true, Weakens: "there is no history to replay",
		Args:  sacct("now-"+strconv.FormatInt(seconds, 10), historyFields+",Constraints"),
		Older: [][]string{sacct(date, historyFields+",Constraints"), sacct(date, historyFields)},
	}
}

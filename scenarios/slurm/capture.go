// Package slurm turns Slurm's text into the cluster model: sbatch options and
// job scripts, the output of scontrol as text or JSON, and sacct's history.
//
// Every file becomes records with scontrol's keys, and every job, from
// whichever source, becomes a request, which site.compile alone turns into a
// requirement. Nothing here decides where or when a job runs, and what the
// model cannot express is named rather than dropped.
package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/slurm/internal/release"
	"github.com/whypend/whypend/scenarios/source"
)

const (
	nodesFile        = "nodes.txt"
	jobsFile         = "jobs.txt"
	partitionsFile   = "partitions.txt"
	reservationsFile = "reservations.txt"
	licensesFile     = "licenses.txt"
	configFile       = "config.txt"
	accountingFile   = "assoc_mgr.txt"
	historyFile      = "sacct.txt"
	nowFile          = "now.txt"
)

// Files lists the files of a capture folder that are read.
func Files() []string {
	return []string{
		nodesFile, jobsFile, partitionsFile, reservationsFile, licensesFile, configFile, accountingFile, historyFile, RecentFile, nowFile,
		qosFile, associationsFile, topologyFile, sprioFile, sshareFile,
		jsonName(nodesFile), jsonName(jobsFile), jsonName(partitionsFile), jsonName(reservationsFile),
	}
}

func jsonName(file string) string { return strings.TrimSuffix(file, ".txt") + ".json" }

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
		if c.config.has("AccountingStorageType") && !c.settingHas("AccountingStorageType", "slurmdbd") {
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
	c := &capture{config: newRecord(configLayout(), &file, 0)}
	_ = c.parseConfig(&file) // a bad one gives no settings, and loading reports it
	return c
}

// furtherCommands lists the commands that only some configurations make worth running.
func (c *capture) furtherCommands() []source.Command {
	return slices.Concat(c.accountingCommands(), c.topologyCommands(), c.priorityCommands())
}

// PrivateData returns what a capture's site hides from its users, of all that a capture can show.
func PrivateData(folder source.Folder) []string {
	file, _ := folder.Find(configFile) // with no configuration, nothing is known to be hidden
	return slices.DeleteFunc(commaList(configOf(file).setting("PrivateData")), func(word string) bool {
		return word == "none" || word == "cloud" || word == "events"
	})
}

// historyFields are those that every release's sacct has.
const historyFields = "JobIDRaw,User,Account,QOS,Partition,State,Submit,Eligible,Start,End,Timelimit,NNodes,NCPUS,AllocTRES,ReqTRES,NodeList"

// HistoryCommand is the command that lists the jobs of the last so many seconds.
func HistoryCommand(seconds int64) source.Command {
	sacct := func(since, fields string) []string { return sacctBetween(since, "now", fields) }
	// Before 20.11 the start must be a date, and before 19.05 there are no constraints.
	date := time.Unix(max(0, time.Now().Unix()-seconds), 0).Format(stampLayout)
	return source.Command{
		File: historyFile, Optional: true, Weakens: "there is no history to replay",
		Args:  sacct("now-"+strconv.FormatInt(seconds, 10), historyFields+",Constraints"),
		Older: [][]string{sacct(date, historyFields+",Constraints"), sacct(date, historyFields)},
	}
}

// A capture is the records of a folder's files, not yet interpreted.
type capture struct {
	nodes, jobs, partitions, reservations, licenses []*record
	users, associations, qos                        []*record
	sprio, sshare                                   []*record
	dispensed                                       []error   // why files were left out
	qosRows, associationRows                        []*record // from sacctmgr
	config                                          *record   // with no values if the file is missing
	topology                                        []*record
	present                                         map[string]bool

	now         int64 // from now.txt; 0 without it
	nowIsUnix   bool
	jsonVersion release.Version
	lastUpdate  int64 // from JSON, in Unix seconds
}

// A listing is one kind of record, and where a capture keeps it.
type listing struct {
	file     string
	layout   *layout
	records  *[]*record
	fromJSON jsonReader
}

func (c *capture) listings() []listing {
	return []listing{
		{nodesFile, nodeLayout(), &c.nodes, jsonList[jsonNode]("nodes")},
		{jobsFile, jobLayout(), &c.jobs, jsonList[jsonJob]("jobs")},
		{partitionsFile, partitionLayout(), &c.partitions, jsonList[jsonPartition]("partitions")},
		{reservationsFile, reservationLayout(), &c.reservations, jsonList[jsonReservation]("reservations")},
		{licensesFile, licenseLayout(), &c.licenses, nil},
		{topologyFile, topologyLayout(), &c.topology, nil},
		{accountingFile, userLayout(), &c.users, nil},
		{accountingFile, associationLayout(), &c.associations, nil},
		{accountingFile, qosLayout(), &c.qos, nil},
		{qosFile, qosTableLayout(), &c.qosRows, nil},
		{associationsFile, associationTableLayout(), &c.associationRows, nil},
		{sprioFile, sprioLayout(), &c.sprio, nil},
		{sshareFile, sshareLayout(), &c.sshare, nil},
	}
}

func parseCapture(folder source.Folder) (*capture, error) {
	c := &capture{present: map[string]bool{}, config: newRecord(configLayout(), &source.File{}, 0)}
	for _, list := range c.listings() {
		var err error
		if file, found := folder.Find(list.file); found {
			*list.records, err = parseRecords(list.layout, &file)
			if list.file == accountingFile && len(*list.records) == 0 && strings.Contains(string(file.Text), "GrpTRES=") {
				err = nil // one section may be missing, even with the heading cut away
			}
		} else if file, found = folder.Find(jsonName(list.file)); found && list.fromJSON != nil {
			var meta jsonMeta
			*list.records, meta, err = list.fromJSON(list.layout, &file)
			c.lastUpdate, c.jsonVersion = max(c.lastUpdate, meta.updated), max(c.jsonVersion, meta.version)
		} else {
			continue
		}
		if err != nil && list.layout.dispensable {
			c.dispensed = append(c.dispensed, err)
			continue
		}
		if c.present[list.file] = true; err != nil {
			return nil, err
		}
	}
	if !c.present[nodesFile] && !c.present[jobsFile] {
		return nil, errors.New("expected a Slurm capture, with nodes.txt (scontrol show nodes) or jobs.txt (scontrol -d show jobs)")
	}
	c.lowerNames()
	if file, found := folder.Find(configFile); found {
		c.present[configFile] = true
		if err := c.parseConfig(&file); err != nil {
			return nil, err
		}
	}
	c.dropOtherClusters()
	if file, found := folder.Find(nowFile); found {
		return c, c.parseNow(file)
	}
	return c, nil
}

func (c *capture) parseConfig(file *source.File) error {
	c.config.file = file
	found := false
	for _, line := range file.Lines() {
		key, value, _ := strings.Cut(line, " =")
		if key = strings.TrimSpace(key); !c.config.has(key) {
			c.config.set(key, strings.TrimSpace(value))
		}
		found = found || c.config.has(key)
	}
	if !found {
		return file.Errorf(0, "expected the output of `scontrol show config`, with lines such as SelectType = select/cons_tres")
	}
	return nil
}

func (c *capture) parseNow(file source.File) error {
	for _, line := range file.Lines() {
		line = strings.TrimSpace(line)
		if now, isUnix, ok := parseStamp(line); ok {
			c.now, c.nowIsUnix = now, isUnix
			return nil
		}
		if t, err := time.Parse(time.UnixDate, line); err == nil {
			c.now, _, _ = parseStamp(t.Format(stampLayout))
			return nil
		}
	}
	return file.Errorf(0, "expected the time of the capture, such as 2030-01-20T12:00:00")
}

// version is the controller's release, or else the one that the JSON or a node shows. It is 0 if none does.
func (c *capture) version() release.Version {
	shown := c.jsonVersion
	for _, node := range c.nodes {
		if text := node.get("Version"); text != "" && shown == 0 {
			shown = release.Parse(text)
		}
	}
	return cmp.Or(release.Parse(c.config.get("SLURM_VERSION")), shown)
}

// A clock converts the moments in records to seconds from time 0.
type clock struct {
	epoch int64 // time 0 on the site's wall clock
	zone  int64 // the wall clock's lead over Unix time
}

// clock finds the moment of the capture: now.txt, or else the latest that a record shows to have passed.
func (c *capture) clock() clock {
	var latest int64
	var latestIsUnix bool
	see := func(stamp string, later int64) {
		if at, isUnix, ok := parseStamp(stamp); ok && at+later > latest {
			latest, latestIsUnix = at+later, isUnix
		}
	}
	for _, job := range c.jobs {
		see(job.get("SubmitTime"), 0)
		if c.now != 0 && latest != 0 && c.nowIsUnix == latestIsUnix {
			break // now.txt is on the records' clock
		}
		see(job.get("LastSchedEval"), 0)
		see(job.get("SuspendTime"), 0)
		if ran, _ := runTime(job); isRunning(job) {
			see(job.get("StartTime"), ran%cluster.Forever)
		}
	}
	if latest == 0 {
		for _, node := range c.nodes {
			for _, key := range []string{"BootTime", "SlurmdStartTime", "LastBusyTime"} {
				see(node.get(key), 0)
			}
		}
	}
	if c.lastUpdate > latest && (latest == 0 || latestIsUnix) {
		latest, latestIsUnix = c.lastUpdate, true
	}
	// Where now.txt and the records use different clocks, the gap between them is the time zone.
	const zoneStep, widestZone = 15 * time.Minute, 14 * time.Hour
	gap := (time.Duration(c.now-latest) * time.Second).Round(zoneStep)
	switch {
	case c.now == 0 || latest == 0 || c.nowIsUnix == latestIsUnix || gap.Abs() > widestZone:
		return clock{epoch: cmp.Or(c.now, latest)}
	case latestIsUnix:
		return clock{epoch: c.now, zone: int64(gap.Seconds())}
	}
	return clock{epoch: c.now - int64(gap.Seconds()), zone: -int64(gap.Seconds())}
}

// since converts a moment.
func (c clock) since(stamp string) (seconds int64, ok bool) {
	at, isUnix, ok := parseStamp(stamp)
	if !ok && stamp != "" && c.epoch != 0 {
		at, ok = parseRelativeStamp(stamp, c.epoch)
	} else if isUnix {
		at += c.zone
	}
	if !ok {
		return 0, false
	}
	return at - c.epoch, true
}

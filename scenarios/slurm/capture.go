package slurm

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/whypend/whypend/scenarios/slurm/internal/record"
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
	topologyFile     = "topology.txt"
	sprioFile        = "sprio.txt"
	sshareFile       = "sshare.txt"

	// Only sacctmgr shows the flags of a QOS, the limits of one that is unused, and who may use which.
	qosFile          = "qos.txt"
	associationsFile = "associations.txt"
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

// A capture is the records of a folder's files, not yet interpreted.
type capture struct {
	nodes, jobs, partitions, reservations, licenses []*record.Record
	users, associations, qos                        []*record.Record
	sprio, sshare                                   []*record.Record
	dispensed                                       []error          // why files were left out
	qosRows, associationRows                        []*record.Record // from sacctmgr
	config                                          *record.Record   // with no values if the file is missing
	topology                                        []*record.Record
	present                                         map[string]bool

	now         int64 // from now.txt; 0 without it
	nowIsUnix   bool
	jsonVersion release.Version
	lastUpdate  int64 // from JSON, in Unix seconds
}

// A listing is one kind of record, and where a capture keeps it.
type listing struct {
	file     string
	layout   *record.Layout
	records  *[]*record.Record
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
	c := &capture{present: map[string]bool{}, config: record.New(configLayout(), &source.File{}, 0)}
	for _, list := range c.listings() {
		var err error
		if file, found := folder.Find(list.file); found {
			*list.records, err = record.Parse(list.layout, &file)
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
		if err != nil && list.layout.Dispensable {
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

// version is the controller's release, or else the one that the JSON or a node shows. It is 0 if none does.
func (c *capture) version() release.Version {
	shown := c.jsonVersion
	for _, node := range c.nodes {
		if text := node.Get("Version"); text != "" && shown == 0 {
			shown = release.Parse(text)
		}
	}
	return cmp.Or(release.Parse(c.config.Get("SLURM_VERSION")), shown)
}

// lowerNames puts accounts and QOS in lower case. Slurm matches them in any
// case, and prints some as they were typed.
func (c *capture) lowerNames() {
	keys := []string{"Account", "QOS", "QoS", "AllowAccounts", "DenyAccounts", "AllowQos", "DenyQos", "Accounts", "ParentAccount", "DefAccount",
		"DefaultQOS", "Preempt"}
	for _, records := range [][]*record.Record{c.jobs, c.partitions, c.reservations, c.users, c.associations, c.qos, c.qosRows, c.associationRows} {
		for _, key := range keys {
			if len(records) == 0 || !slices.Contains(records[0].Layout.Keys, key) {
				continue
			}
			for _, rec := range records {
				if name := rec.Get(key); name != "ALL" && name != strings.ToLower(name) {
					rec.Set(key, strings.ToLower(name))
				}
			}
		}
	}
}

// dropOtherClusters leaves out the associations that a shared database keeps for other clusters.
func (c *capture) dropOtherClusters() {
	own := c.config.Get("ClusterName")
	isOwn := func(row *record.Record) bool { return strings.EqualFold(row.Get("ClusterName"), own) }
	if slices.ContainsFunc(c.associationRows, isOwn) {
		c.associationRows = slices.DeleteFunc(c.associationRows, func(row *record.Record) bool { return !isOwn(row) })
	}
}

func (c *capture) anyJob(test func(*record.Record) bool) bool {
	return slices.ContainsFunc(c.jobs, test)
}

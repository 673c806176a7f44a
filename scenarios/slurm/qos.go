package slurm

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/internal/scontrol"
	"github.com/whypend/whypend/scenarios/source"
)

// Only sacctmgr shows the flags of a QOS, the limits of one that is unused, and who may use which.
const (
	qosFile          = "qos.txt"
	associationsFile = "associations.txt"
)

func qosTableLayout() *layout {
	return layout{
		noun: "QOS", command: "sacctmgr -P show qos", isTable: true, headings: map[string]string{"QOS": "Name"},
		keys: strings.Fields(`QOS Priority GraceTime Preempt PreemptExemptTime PreemptMode Flags UsageFactor
			GrpTRES GrpTRESMins GrpTRESRunMins GrpJobs GrpSubmit GrpWall MaxTRES MaxTRESPerNode MaxTRESMins MaxWall
			MaxTRESPU MaxJobsPU MaxSubmitPU MaxTRESPA MaxTRESRunMinsPA MaxTRESRunMinsPU MaxJobsPA MaxSubmitPA MinTRES`),
		Format: scontrol.Format{Required: []string{"QOS", "Flags"}},
	}.indexed()
}

func associationTableLayout() *layout {
	return layout{
		noun: "association", command: "sacctmgr -P show assoc", isTable: true,
		headings: map[string]string{"ClusterName": "Cluster", "DefaultQOS": "Def QOS"},
		keys: strings.Fields(`Account ClusterName User Partition Share Priority QOS DefaultQOS
			GrpJobs GrpTRES GrpSubmit GrpWall GrpTRESMins GrpTRESRunMins MaxJobs MaxTRES MaxTRESPerNode MaxSubmit MaxWall MaxTRESMins`),
		Format: scontrol.Format{Required: []string{"Account", "User"}},
	}.indexed()
}

// accountingCommands are those that matter if the site keeps QOS and associations in a database.
func (c *capture) accountingCommands() []source.Command {
	qosMatters := c.settingIsOn("AccountingStorageEnforce", "none") || c.settingHas("PreemptType", "qos") || c.config.count("PriorityWeightQOS") > 0
	if !qosMatters || !c.settingHas("AccountingStorageType", "slurmdbd") {
		return nil
	}
	showAssociations := []string{"sacctmgr", "-P", "show", "assoc"}
	if name := c.config.get("ClusterName"); name != "" {
		showAssociations = append(showAssociations, "cluster="+name)
	}
	return []source.Command{
		{File: qosFile, Args: []string{"sacctmgr", "-P", "show", "qos"}, Optional: true,
			Weakens: "the flags of a QOS, and the limits of one that nobody uses, are unknown"},
		{File: associationsFile, Args: showAssociations, Optional: true,
			Weakens: "which QOS a user has by default, or may name, is unknown"},
	}
}

// dropOtherClusters leaves out the associations that a shared database keeps for other clusters.
func (c *capture) dropOtherClusters() {
	own := c.config.get("ClusterName")
	isOwn := func(row *record) bool { return strings.EqualFold(row.get("ClusterName"), own) }
	if slices.ContainsFunc(c.associationRows, isOwn) {
		c.associationRows = slices.DeleteFunc(c.associationRows, func(row *record) bool { return !isOwn(row) })
	}
}

func hasQOSFlag(row *record, flag string) bool {
	return row != nil && slices.ContainsFunc(commaList(row.get("Flags")), func(set string) bool { return strings.EqualFold(set, flag) })
}

// qosRow returns what sacctmgr shows of a QOS, or nil.
func (c *capture) qosRow(name string) *record {
	if i := slices.IndexFunc(c.qosRows, func(row *record) bool { return row.name() == name }); i >= 0 {
		return c.qosRows[i]
	}
	return nil
}

// readQOS declares each QOS of sacctmgr's table, and says who may name it.
func (r *reader) readQOS() {
	for _, row := range r.qosRows {
		if row.get("QOS") == "" || r.out.FindQOS(row.name()) != nil {
			continue
		}
		r.out.QOS = append(r.out.QOS, cluster.QOS{
			Name: row.name(), Priority: row.count("Priority"), UsageFactor: usageFactor(row),
			LiftsMaxTime: hasQOSFlag(row, "PartitionTimeLimit"), LiftsMaxHosts: hasQOSFlag(row, "PartitionMaxNodes"),
			LiftsMinHosts: hasQOSFlag(row, "PartitionMinNodes"), DenyOnLimit: hasQOSFlag(row, "DenyOnLimit"),
		})
	}
	for p, queue := range r.listedQueues() {
		queue.DenyOnLimit = hasQOSFlag(r.qosRow(p.get("QoS")), "DenyOnLimit")
	}
	r.readAssociations()
}

func usageFactor(row *record) *float64 {
	text := cmp.Or(row.get("UsageFactor"), "1")
	factor, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(factor) || factor < 0 || factor > math.MaxInt32:
		row.fail("UsageFactor", text, errors.New("expected a factor such as 1.0"))
	case factor != 1:
		return &factor
	}
	return nil
}

// readAssociations makes one association of the users of an account who have the same QOS.
func (r *reader) readAssociations() {
	places := map[[4]string]int{}
	for _, row := range r.associationRows {
		if row.get("User") == "" || !row.has("QOS") {
			continue
		}
		key := [4]string{row.get("Account"), row.get("Partition"), row.get("QOS"), row.get("DefaultQOS")}
		if _, known := places[key]; !known {
			a := cluster.Association{Account: key[0], Queue: key[1], DefaultQOS: cmp.Or(key[3], usualQOS)}
			granted := commaList(key[2])
			if len(granted) == 1 && key[3] == "" {
				a.DefaultQOS = granted[0]
			}
			if r.settingHas("AccountingStorageEnforce", "qos", "all") {
				a.QOS = granted
			}
			places[key], r.out.Associations = len(r.out.Associations), append(r.out.Associations, a)
		}
		a := &r.out.Associations[places[key]]
		a.Users = append(a.Users, row.get("User"))
	}
}

// completeQOS returns the controller's record of each QOS, filled in from sacctmgr's
// table. The controller shows limits for each user or account only once one has used the QOS.
func (r *reader) completeQOS() []*record {
	records, layout := slices.Clone(r.qos), qosLayout()
	for _, row := range r.qosRows {
		at := slices.IndexFunc(records, func(rec *record) bool { return withoutID(rec.name()) == row.name() })
		if at < 0 {
			at, records = len(records), append(records, newRecord(layout, row.file, row.line))
			records[at].set("QOS", row.name())
			if wall := row.duration("MaxWall"); wall > 0 {
				records[at].set("MaxWallPJ", strconv.FormatInt(wall/minute, 10))
			}
		}
		// Budgets are left out, since the table does not say what is spent.
		for _, key := range strings.Fields(`GrpTRES GrpTRESRunMins GrpJobs GrpSubmit=GrpSubmitJobs MaxTRES=MaxTRESPJ MaxTRESPerNode=MaxTRESPN
			MaxTRESMins=MaxTRESMinsPJ MinTRES=MinTRESPJ MaxTRESPU MaxJobsPU MaxSubmitPU=MaxSubmitJobsPU MaxTRESRunMinsPU
			MaxTRESPA MaxJobsPA MaxSubmitPA=MaxSubmitJobsPA MaxTRESRunMinsPA`) {
			column, own, _ := strings.Cut(key, "=")
			if own = cmp.Or(own, column); !records[at].has(own) && row.get(column) != "" {
				records[at].set(own, row.get(column))
			}
		}
	}
	return records
}

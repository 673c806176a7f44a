package slurm

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/whypend/whypend/cluster"
	"github.com/whypend/whypend/scenarios/source"
)

// wiredSite returns a capture of four nodes, with a job that waits for a switch.
func wiredSite(config, topology string) source.Folder {
	var nodes strings.Builder
	for _, name := range []string{"n1", "n2", "n3", "n4"} {
		nodes.WriteString("NodeName=" + name + " CoresPerSocket=4 CPUAlloc=0 CPUTot=4 RealMemory=1000 State=IDLE\n")
	}
	var folder source.Folder
	for name, text := range map[string]string{
		nodesFile: nodes.String(), configFile: config, topologyFile: topology, nowFile: "2030-01-20T12:00:00\n",
		partitionsFile: "PartitionName=low Default=YES GraceTime=60 Nodes=n[1-4] PriorityTier=1 PreemptMode=GANG,SUSPEND State=UP\n",
		qosFile:        "Name|Priority|GraceTime|Preempt|PreemptExemptTime|PreemptMode|Flags\nspot|1|00:30:00||03:00:00|cancel|\nhigh|9|00:00:00|spot||cluster|\n",
		jobsFile: "JobId=1 JobName=a\n   UserId=ana(1) GroupId=ana(1)\n   Priority=1\n   JobState=PENDING\n   Requeue=0\n   Partition=low\n" +
			"   NumNodes=2 NumCPUs=2 SegmentSize=1\n   Switches=1@02:00:00\n",
	} {
		folder = append(folder, source.File{Name: name, Text: []byte(text)})
	}
	return folder
}

// readWhole also requires that an anonymous copy gives the same rules.
func readWhole(t *testing.T, folder source.Folder) cluster.Description {
	t.Helper()
	d, _, err := Read(folder)
	if err != nil {
		t.Fatal(err)
	}
	anonymous, err := Anonymize(folder)
	if err != nil {
		t.Fatal(err)
	}
	again, _, err := Read(anonymous)
	if diff := cmp.Diff([]any{d.Topology, d.Preemption, d.QOS, d.Queues[0].Preempted}, []any{again.Topology, again.Preemption, again.QOS, again.Queues[0].Preempted}); err != nil || diff != "" {
		t.Fatalf("anonymized: %v\n%s", err, diff)
	}
	return d
}

func TestPreemptionIsRead(t *testing.T) {
	d := readWhole(t, wiredSite("PreemptType = preempt/partition_prio\nPreemptMode = REQUEUE\nPreemptExemptTime = 00:05:00\n", ""))
	if d.Policy.Preempt != cluster.PreemptByQueue || d.Preemption != (cluster.Preemption{Mode: cluster.ModeRequeue, Exempt: 300, RequeueDelay: 121}) ||
		d.Queues[0].Preempted != (cluster.Preemptible{Mode: cluster.ModeSuspend, Grace: 60}) || !d.Jobs[0].NoRequeue {
		t.Errorf("by partition: %v, %+v, %+v, %+v", d.Policy.Preempt, d.Preemption, d.Queues[0].Preempted, d.Jobs[0])
	}
	d = readWhole(t, wiredSite("PreemptType = preempt/qos\nPreemptMode = REQUEUE\n", ""))
	want := cluster.Preemptible{Mode: cluster.ModeCancel, Grace: 1800, Exempt: new(int64(10800))}
	if d.Policy.Preempt != cluster.PreemptByQOS || !cmp.Equal(d.FindQOS("spot").Preempted, want) || !cmp.Equal(d.FindQOS("high").Preempts, []string{"spot"}) {
		t.Errorf("by QOS: %v, %+v", d.Policy.Preempt, d.QOS)
	}
}

func TestQOSThatFormRanksStandBehindTheirPreemptors(t *testing.T) {
	for _, tc := range []struct {
		name, table, jobQOS string
		want                map[string]int
	}{
		{"three ranks", "high|normal,spot\nnormal|spot\nspot|\n", "normal", map[string]int{"high": 0, "normal": 1, "spot": 2}},
		{"two in the top rank", "long|spot\nnormal|spot\nspot|\n", "spot", map[string]int{"long": 0, "normal": 0, "spot": 2}},
		{"one outside the ranks that is unused", "debug|\nnormal|spot\nspot|\n", "spot", map[string]int{"debug": 0, "normal": 0, "spot": 1}},
		{"one outside the ranks that is used", "debug|\nnormal|spot\nspot|\n", "debug,spot", map[string]int{"debug": 0, "normal": 0, "spot": 0}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			folder := wiredSite("PreemptType = preempt/qos\nPreemptMode = REQUEUE\n", "")
			for i, file := range folder {
				switch file.Name {
				case qosFile:
					folder[i].Text = []byte("Name|Preempt|Flags\n" + strings.ReplaceAll(tc.table, "\n", "|\n"))
				case jobsFile:
					folder[i].Text = []byte(strings.Replace(string(file.Text), "Priority=1", "Priority=1 QOS="+tc.jobQOS, 1))
				}
			}
			got := map[string]int{}
			for _, qos := range readWhole(t, folder).QOS {
				got[qos.Name] = qos.Behind
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTopologyIsRead(t *testing.T) {
	d := readWhole(t, wiredSite("TopologyPlugin = topology/tree\nSchedulerParameters = max_switch_wait=900\n",
		"$ scontrol show topology\r\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[1-2,9]\r\nSwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-2] Switches=s1\r\n"))
	want := cluster.Topology{MaxSwitchWait: 900, Switches: []cluster.Switch{{Name: "s1", Hosts: "n[1-2]"}, {Name: "top", Switches: []string{"s1"}}}}
	if job := d.Jobs[0]; !cmp.Equal(d.Topology, want) || job.Switches != 1 || job.SwitchWait != 7200 || job.Segment != 1 {
		t.Errorf("tree: %+v, %+v", d.Topology, job)
	}
	d = readWhole(t, wiredSite("TopologyPlugin = topology/block\n",
		"BlockName=a BlockIndex=0 Nodes=n[1-2] BlockSize=2\nBlockName=b BlockIndex=1 Nodes=n[3-4] BlockSize=2\nAggregatedBlock=a,b BlockIndex=2 Nodes=n[1-4] BlockSize=4\n"))
	want = cluster.Topology{BlockSizes: []int{2, 4}, Blocks: []cluster.Block{{Name: "a", Hosts: "n[1-2]"}, {Name: "b", Hosts: "n[3-4]"}}}
	if !cmp.Equal(d.Topology, want) {
		t.Errorf("blocks: %+v", d.Topology)
	}
	if _, _, err := Read(wiredSite("TopologyPlugin = topology/tree\n", "SwitchName=s1 Level=0")); err == nil || !strings.Contains(err.Error(), "topology.txt:1") {
		t.Errorf("a file that is cut off gives %v", err)
	}
}

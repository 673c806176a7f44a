# Both pending jobs are in one partition. Job 2 has more points, but its QOS puts it behind job 3.
version: 1
origin: {scheduler: slurm}
policy: {preempt: qos, backfill: conservative, keep: hosts, weight_size: 1000}
hosts: [{name: "n[1-2]", slots: 4}]
qos: [{name: normal, preempts: [spot]}, {name: spot, behind: 1}]
jobs:
  - {id: 1, user: bo, qos: normal, slots: 8, time: 2h, running_on: "n[1-2]"}
  - {id: 2, user: cy, qos: spot, slots: 8, time: 5h}
  - {id: 3, user: ana, qos: normal, slots: 4, time: 10h}

# Job 2 has the highest priority, but normal may preempt its QOS, and so Slurm puts it behind.
version: 1
origin: {scheduler: slurm}
policy: {preempt: qos, backfill: conservative, keep: hosts}
hosts: [{name: "n[1-2]", slots: 4}]
qos: [{name: normal, preempts: [spot]}, {name: spot, behind: 1}, {name: debug}]
jobs:
  - {id: 1, user: bo, qos: normal, slots: 4, time: 2h, running_on: n1}
  - {id: 2, user: cy, qos: spot, slots: 8, priority: 9, time: 5h}
  - {id: 3, user: ana, qos: normal, slots: 4, priority: 1, time: 10h}

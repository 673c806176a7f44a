# As behind.yaml, but with no QOS behind another, as where the QOS form no ranks.
version: 1
origin: {scheduler: slurm}
policy: {preempt: qos, backfill: conservative, keep: hosts}
hosts: [{name: "n[1-2]", slots: 4}]
qos: [{name: normal, preempts: [spot]}, {name: spot}, {name: debug}]
jobs:
  - {id: 1, user: bo, qos: normal, slots: 4, time: 2h, running_on: n1}
  - {id: 2, user: cy, qos: spot, slots: 8, priority: 9, time: 5h}
  - {id: 3, user: ana, qos: normal, slots: 4, priority: 1, time: 10h}

# Job 3 is first in line by the tier of owner. In Slurm it stands behind job 2 in the partition all.
version: 1
origin: {scheduler: slurm}
policy: {backfill: conservative, keep: hosts}
hosts: [{name: "n[1-2]", slots: 4}]
queues: [{name: all, hosts: n1, priority: 1}, {name: owner, hosts: n2, priority: 10}]
jobs:
  - {id: 1, user: bo, queue: owner, slots: 4, time: 9h, running_on: n2}
  - {id: 2, user: cy, queue: all, slots: 4, priority: 9, time: 1h}
  - {id: 3, user: ana, queue: "all,owner", slots: 4, priority: 1, time: 5h}

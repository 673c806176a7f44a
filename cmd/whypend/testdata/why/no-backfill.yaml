# A host is idle, and a short job may not pass the wide one.
version: 1
policy: {backfill: none, order: fcfs}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: bo, slots: 16, time: 3h, running_on: n1}
  - {id: 2, user: cy, slots: 32, time: 1h}
  - {id: 3, user: ana, time: 10m}

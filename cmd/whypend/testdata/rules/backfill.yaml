policy: {backfill: conservative, bf_max_job_user: 1}
hosts: [{name: n1, slots: 8}]
jobs:
  - {id: 1, user: bo, slots: 4, time: 2h, running_on: n1}
  - {id: 11, user: ana, slots: 8, time: 1h}
  - {id: 12, user: ana, slots: 1, time: 1h}
  - {id: 13, user: cy, slots: 1, time: 1h}

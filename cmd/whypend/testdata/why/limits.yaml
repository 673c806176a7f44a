# Limits on each job, on each host and on each user.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
limits:
  - {name: job-size, per: job, max: {slots: 12, time: 1d}}
  - {name: per-host, per: [user, host], user: ana, max: {slots: 4}}
  - {name: one-job, per: user, user: di, max: {jobs: 1}}
jobs:
  - {id: 1, user: ana, slots: 8, time: 3h, running_on: "n[1-2]"}
  - {id: 9, user: di, time: 2h, running_on: n1}
  - {id: 2, user: cy, slots: 14, time: 1h}
  - {id: 3, user: ana, slots: 2, time: 1h}
  - {id: 4, user: cy, time: 2d}
  - {id: 5, user: ana, slots: 6, req: "span[hosts=1]", time: 1h}
  - {id: 6, user: di, time: 1h}

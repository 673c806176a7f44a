# A job with no time limit fills the cluster.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: bo, slots: 32, running_on: "n[1-2]"}
  - {id: 3, user: ana, slots: 4, time: 1h}
  - {id: 4, user: ana, after: "ok:1", time: 1h}

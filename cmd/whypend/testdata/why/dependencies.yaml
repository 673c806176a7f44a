# Chains, a cycle, and dependencies that can never be met.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: ana, after: "ok:2", time: 1h}
  - {id: 2, user: ana, after: "ok:1", time: 1h}
  - {id: 3, user: ana, after: "ok:4", time: 1h}
  - {id: 4, user: ana, fails: true, running_on: n1, start: -2h, submit: -2h, end: -1h, time: 1h}
  - {id: 5, user: ana, after: "ok:99", time: 1h}
  - {id: 6, user: ana, after: "ok:3", time: 1h}
  - {id: 7, user: ana, after: "ok:8", time: 1h, mem: 100G}
  - {id: 8, user: ana, running_on: n1, time: 2h}
  - {id: 9, user: ana, after: "ok:7", time: 1h}
  - {id: 10, user: ana, after: "ok:4?ok:8", time: 1h}
  - {id: 11, user: ana, submit: 1h, time: 1h}
  - {id: 12, user: ana, after: "ok:13", time: 1h}
  - {id: 13, user: ana, array: 1-3, time: 1h}
  - {id: 14, user: ana, after: "ok:1", hold: true, begin: 3h, time: 1h}

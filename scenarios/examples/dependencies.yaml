# A pipeline in which one step fails, so that the step after it can never start.
# Job 2 ends badly. Job 3 needed it to succeed, job 4 only needed it to end, and
# job 5 was waiting for just that failure.
# Try: why 3; run; why 3; jobs
version: 1
name: dependencies
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: ana, name: fetch, time: 30m, running_on: n1, start: -10m}
  - {id: 2, user: ana, name: align, slots: 16, time: 2h, runtime: 40m, after: "ok:1", fails: true}
  - {id: 3, user: ana, name: report, time: 10m, after: "ok:2"}
  - {id: 4, user: ana, name: clean, time: 5m, after: "any:2"}
  - {id: 5, user: ana, name: alert, time: 1m, after: "notok:2"}

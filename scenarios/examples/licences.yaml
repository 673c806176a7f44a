# A job fails the cluster-wide check: too few licences are left, whatever hosts are free.
# One of four solver licences is free and job 3 needs two, so no host is scanned.
# Try: trace on job 3; step; why 3
version: 1
name: licences
resources:
  - {name: solver, shared: 4}
hosts:
  - {name: "n[1-6]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: bo, slots: 4, req: "rusage[solver=2]", time: 6h, running_on: n1, start: -1h}
  - {id: 2, user: cy, slots: 4, req: "rusage[solver=1]", time: 2h, running_on: n1, start: -75m}
  - {id: 3, user: ana, slots: 8, req: "rusage[solver=2] span[hosts=1]", time: 1h}

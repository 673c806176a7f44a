# A job with few CPUs waits at a limit on billing, because memory is billed too.
# Job 2 is billed 2 for its CPUs and 50 for its 200G, and the project has 40 left.
# Try: why 2; limits; trace show 2
version: 1
name: billing
hosts:
  - {name: "n[1-2]", slots: 32, mem: 256G}
queues:
  - {name: batch, billing: {slots: 1, mem: 0.25}}
limits:
  - {name: project, per: account, max: {billing: 72}}
jobs:
  - {id: 1, user: bo, account: bio, slots: 16, req: "rusage[mem=64G/host]", time: 3h, running_on: n1, start: -1h}
  - {id: 2, user: ana, account: bio, slots: 2, req: "rusage[mem=200G/host] span[hosts=1]", time: 2h}

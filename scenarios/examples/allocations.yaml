# Jobs wait beside idle GPUs, because of what their accounts have left.
# Job 2 needs more GPU-hours than bio has. Job 4 starts when job 3 has run down far enough.
# Try: why 2; why 4; trace show 2
version: 1
name: allocations
hosts:
  - {name: "g[1-4]", slots: 32, gpu: 4}
accounts:
  - {name: bio, users: [ana]}
  - {name: chem, users: [ana, bo]}
limits:
  - {name: grant, account: bio, budget: {minutes: {gpu: 60000}, spent: {gpu: 41400}}, source: {kind: account, name: bio}}
  - {name: in-flight, account: chem, max_minutes: {slots: 24000}, source: {kind: account, name: chem}}
jobs:
  - {id: 2, user: ana, account: bio, req: "rusage[gpu=4/host]", time: 4d}
  - {id: 3, user: bo, account: chem, slots: 16, time: 10h, running_on: g1, start: 0s}
  - {id: 4, user: bo, account: chem, slots: 32, time: 10h}

# Both hosts come free together. whypend would keep n1 for job 3, but the real scheduler keeps n2.
version: 1
origin: {scheduler: slurm}
policy: {backfill: conservative, keep: hosts}
hosts:
  - {name: "n[1-2]", slots: 8}
jobs:
  - {id: 1, user: bo, slots: 8, time: 2h, running_on: n1}
  - {id: 2, user: bo, slots: 4, time: 2h, running_on: n2}
  - {id: 3, user: bo, slots: 8, req: "span[hosts=1]", priority: 5, time: 1h, notes: {reason: Resources, estimate: 2h, planned_on: n2}}

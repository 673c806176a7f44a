# One small job on each host keeps an exclusive job out.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: bo, slots: 1, time: 3h, running_on: n1}
  - {id: 2, user: bo, slots: 1, time: 5h, running_on: n2}
  - {id: 3, user: ana, sbatch: "--exclusive -n4 -t 60"}

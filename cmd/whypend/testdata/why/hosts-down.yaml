# Two hosts of four take no jobs.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G, attrs: {rack: r1}}
  - {name: n3, slots: 16, mem: 512G, state: down, reason: bad DIMM, attrs: {rack: r2}}
  - {name: n4, slots: 16, mem: 64G, state: drain, attrs: {rack: r2}}
jobs:
  - {id: 1, user: bo, slots: 16, time: 3h, running_on: n1}
  - {id: 2, user: ana, sbatch: "--mem=200G -t 60"}
  - {id: 3, user: ana, sbatch: "-N4 -t 60"}
  - {id: 4, user: ana, sbatch: "-w n1 -t 60"}
  - {id: 5, user: ana, slots: 40, req: "same[rack]", time: 1h}

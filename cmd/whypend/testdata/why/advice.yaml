version: 1
origin:
  scheduler: slurm
  epoch: "2030-03-01T12:00:00"
  omissions: [{what: who may use the partition is not known, doubts: ready, queue: lab, unsubmitted: true}]
policy: {backfill: conservative, pick: slurm, keep: hosts}
hosts:
  - {name: "c[1-2]", slots: 16, mem: 64G}
  - {name: s1, slots: 8, mem: 32G}
  - {name: lab1, slots: 64, mem: 256G}
  - {name: "g[1-2]", slots: 32, mem: 128G, gpu: 4}
queues:
  - {name: batch, hosts: "c[1-2]", max_time: 2d, defaults: {time: 1h, req: "rusage[mem=2G/slot]"}}
  - {name: short, hosts: s1, max_time: 4h, defaults: {time: 30m, req: "rusage[mem=1G/slot]"}}
  - {name: lab, hosts: lab1}
  - {name: gpu, hosts: "g[1-2]", max_time: 1d, defaults: {req: "rusage[mem=1G/slot]"}}
limits:
  - {name: gpus, per: user, user: cy, max: {gpu: 1}}
reservations:
  - {name: maint, hosts: g2, start: 3h, end: 5h}
jobs:
  - {id: 1, user: bo, sbatch: "-N2 --ntasks-per-node=16 -t 5:00:00", running_on: "c[1-2]"}
  - {id: 2, user: bo, sbatch: "-p gpu -c8 --gres=gpu:4 -t 6:00:00", running_on: g1}

# A small GPU cluster where six jobs wait, each for a different reason.
# Twelve GPUs are free, yet job 104 cannot have four of them: only gpu02 has
# both GPUs and memory to spare, and the job needs two such hosts.
# Try: why 104; trace on job 104; step; why all
version: 1
name: demo
hosts:
  - {name: "cpu[01-12]", slots: 32, mem: 128G}
  - {name: "gpu[01-04]", slots: 32, mem: 256G, gpu: 4, attrs: {model: a100}}
queues:
  - {name: gpu, hosts: all, max_time: 2d}
limits:
  - {name: students, per: user, account: class, max: {slots: 64}}
jobs:
  - {id: 101, user: bo, slots: 8, req: "rusage[mem=64G/host,gpu=4/host]", time: 4h, running_on: gpu01, start: -50m}
  - {id: 102, user: cy, slots: 8, req: "rusage[mem=208G/host]", time: 12h, running_on: gpu03, start: -2h}
  - {id: 103, user: cy, slots: 8, req: "rusage[mem=224G/host]", time: 12h, running_on: gpu04, start: -1h}
  - {id: 98, user: di, account: class, slots: 64, req: "rusage[mem=64G/host] span[ptile=32]", time: 6h, running_on: "cpu[01-02]", start: -4h}
  - {id: 99, user: di, account: class, slots: 32, req: "rusage[mem=64G/host] span[hosts=1]", time: 1h, submit: -3h}
  - {id: 104, user: ana, slots: 16, req: "select[model==a100] rusage[mem=64G/host,gpu=2/host] span[ptile=8]", time: 4h, submit: -40m}
  - {id: 105, user: ana, slots: 4, req: "rusage[mem=16G/host] span[hosts=1]", time: 30m, after: "ok:104", submit: -39m}
  - {id: 106, user: eve, slots: 8, req: "rusage[mem=300G/host] span[hosts=1]", time: 2h, submit: -30m}
  - {id: 107, user: bo, slots: 16, time: 3d, submit: -20m}
  - {id: 108, user: eve, slots: 2, time: 1h, hold: true, submit: -10m}

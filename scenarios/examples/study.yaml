# Three days of generated work on a small cluster, for comparing policies.
# The jobs come from the seed, so every run on every machine sees the same ones.
# Try: run; report; rewind; compare 'set backfill none' 'set backfill easy'
version: 1
name: study
policy: {order: fcfs}
hosts:
  - {name: "cpu[1-6]", slots: 32, mem: 128G}
  - {name: "gpu[1-2]", slots: 32, mem: 256G, gpu: 4}
workload:
  seed: 1
  rate: 6/h
  duration: 3d
  users: [ana, bo, cy, di]
  mix:
    - {weight: 12, name: small, slots: 8, req: "rusage[mem=2G/task] span[hosts=1]", time: 4h, runtime: {exponential: 1h}}
    - {weight: 3, name: wide, slots: 64, req: "span[ptile=32]", time: 3h, runtime: {uniform: [30m, 3h]}}
    - {weight: 5, name: train, users: [ana, bo], slots: 8, req: "rusage[mem=48G/host,gpu=2/host] span[hosts=1]", time: 2h, runtime: 90m}

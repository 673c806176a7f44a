# GPUs stand idle while a user waits at her own limit.
# ana holds the 4 GPUs that a user may have, so job 3 waits. It blocks no one:
# job 4, behind it, starts.
# Try: why 3; limits; whatif 'modify limit gpus-per-user max.gpu=6'
version: 1
name: limits
hosts:
  - {name: "g[1-3]", slots: 32, mem: 256G, gpu: 4}
limits:
  - {name: gpus-per-user, per: user, max: {gpu: 4}}
jobs:
  - {id: 1, user: ana, slots: 8, req: "rusage[mem=32G/host,gpu=2/host]", time: 3h, running_on: g1, start: -1h}
  - {id: 2, user: ana, slots: 8, req: "rusage[mem=32G/host,gpu=2/host]", time: 8h, running_on: g1, start: -1h}
  - {id: 3, user: ana, slots: 8, req: "rusage[mem=32G/host,gpu=2/host] span[hosts=1]", time: 2h, submit: -20m}
  - {id: 4, user: bo, slots: 8, req: "rusage[mem=32G/host,gpu=4/host] span[hosts=1]", time: 2h, submit: -5m}

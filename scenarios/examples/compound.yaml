# A job of two members is rolled back because only its first member fits.
# The coordinator gets the large host, but the workers need two hosts with GPUs
# and one of the two is busy. Nothing is kept of a partial placement.
# Try: trace on job 2; step; why 2
version: 1
name: compound
hosts:
  - {name: big1, slots: 16, mem: 1T}
  - {name: "g[1-2]", slots: 16, mem: 128G, gpu: 4}
jobs:
  - {id: 1, user: bo, slots: 4, req: "rusage[gpu=2/host]", time: 2h, running_on: g2, start: -30m}
  - {id: 2, user: ana, req: "1*{rusage[mem=512G/host]} + 16*{rusage[gpu=4/host] span[ptile=8]}", time: 4h}

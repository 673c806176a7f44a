# A job takes its second choice of GPU because the first is busy.
# Alternatives are tried in order in every session, and the first that fits wins.
# Try: trace on job 2; step
version: 1
name: alternatives
hosts:
  - {name: new1, slots: 32, mem: 512G, gpu: 4, attrs: {model: h100}}
  - {name: "old[1-2]", slots: 32, mem: 256G, gpu: 4, attrs: {model: a100}}
jobs:
  - {id: 1, user: bo, slots: 8, req: "rusage[gpu=3/host]", time: 6h, running_on: new1, start: -1h}
  - id: 2
    user: ana
    slots: 8
    time: 2h
    req: >-
      {select[model==h100] rusage[gpu=2/host] span[hosts=1]} ||
      {select[model==a100] rusage[gpu=4/host] span[hosts=1]}

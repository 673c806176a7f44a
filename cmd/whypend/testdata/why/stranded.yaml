# The GPUs of g1 are idle because its memory is taken. The queue's default gives job 4 its memory.
version: 1
hosts:
  - {name: "g[1-2]", slots: 16, mem: 64G, gpu: 4}
queues:
  - {name: gpu, defaults: {req: "rusage[mem=8G/task]"}}
reservations:
  - {name: upgrade, start: 1d, end: 1d4h}
jobs:
  - {id: 1, user: bo, mem: 60G, time: 4h, running_on: g1}
  - {id: 2, user: cy, mem: 8G, gpu: 4, time: 2h, running_on: g2}
  - {id: 3, user: ana, mem: 16G, gpu: 2, time: 3h}
  - {id: 4, user: di, slots: 8, req: "span[hosts=1]", time: 1h}
  - {id: 5, user: ana, mem: 1G, time: 2d}

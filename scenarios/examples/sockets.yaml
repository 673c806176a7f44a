# A GPU is idle, but the CPUs beside it are not; another is idle but for one shard.
# Try: why 10; why 12; trace show 10
version: 1
name: sockets
resources:
  - {name: shard, shards: true}
hosts:
  - {name: g1, slots: 32, gpu: 2, sockets: 2, socket_gpus: [1, 1]}
  - {name: s1, slots: 8, gpu: 1, shard: 4}
queues:
  - {name: gpu, hosts: g1}
  - {name: small, hosts: s1}
jobs:
  - {id: 1, user: bo, slots: 16, time: 3h, running_on: {g1: {slots: 16, socket_slots: [16, 0]}}}
  - {id: 2, user: bo, slots: 4, gpu: 1, time: 5h, running_on: {g1: {slots: 4, gpu: 1, socket_slots: [0, 4], socket_gpus: [0, 1]}}}
  - {id: 3, user: bo, queue: small, req: "rusage[shard=1]", time: 2h, running_on: s1}
  - {id: 10, user: ana, slots: 4, req: "rusage[gpu=1] span[hosts=1] place[bind]", time: 1h}
  - {id: 11, user: cy, slots: 4, req: "rusage[gpu=1] span[hosts=1]", time: 1h}
  - {id: 12, user: di, queue: small, gpu: 1, time: 1h}
  - {id: 13, user: di, queue: small, req: "rusage[shard=3]", time: 1h}

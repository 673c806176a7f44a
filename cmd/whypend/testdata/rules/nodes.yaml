policy: {backfill: greedy}
resources: [{name: shard, shards: true}]
hosts:
  - {name: own, slots: 8}
  - {name: cold, slots: 8, ready: 10m}
  - {name: part, slots: 8}
  - {name: two, slots: 8, sockets: 2}
  - {name: split, slots: 8, gpu: 2, shard: 8}
queues:
  - {name: main}
  - {name: alone, exclusive_user: true}
  - {name: half, max_socket_slots: 2}
reservations: [{name: class, hosts: part, slots: 6, start: 0, end: 2h, users: [ed]}]
jobs:
  - {id: 1, user: bo, queue: alone, slots: 1, time: 1h, running_on: own}
  - {id: 2, user: bo, slots: 1, req: "rusage[shard=1/host]", time: 1h, running_on: split}
  - {id: 11, user: ana, queue: alone, slots: 1, time: 1h, hosts: own}
  - {id: 12, user: ana, slots: 1, time: 1h, hosts: cold}
  - {id: 13, user: ana, slots: 3, req: "span[hosts=1]", time: 1h, hosts: part}
  - {id: 14, user: ed, slots: 7, req: "span[hosts=1]", time: 1h, reservation: class}
  - {id: 15, user: ana, queue: half, slots: 5, req: "span[hosts=1]", time: 1h, hosts: two}
  - {id: 16, user: ana, slots: 5, req: "place[socket=2] span[hosts=1]", time: 1h, hosts: two}
  - {id: 17, user: ana, slots: 1, req: "rusage[gpu=2/host]", time: 1h, hosts: split}
  - {id: 18, user: ana, slots: 1, req: "rusage[shard=5/host]", time: 1h, hosts: split}
  - {id: 19, user: ana, slots: 1, time: 2h, deadline: 1h}

# A job of a higher queue is about to evict another.
version: 1
policy: {preempt: requeue}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
queues:
  - {name: low}
  - {name: high, priority: 10}
jobs:
  - {id: 1, user: bo, queue: low, slots: 32, time: 3h, running_on: "n[1-2]"}
  - {id: 2, user: ana, queue: high, slots: 8, time: 1h}
  - {id: 3, user: cy, queue: low, slots: 8, time: 1h}

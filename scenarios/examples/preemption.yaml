# An urgent job evicts a job of a lower queue, which has to begin again.
# Job 3 arrives in 30m, when both hosts are full of scavenger work.
# Try: run until 30m; jobs; run; report
version: 1
name: preemption
policy: {preempt: requeue}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
queues:
  - {name: scavenger, hosts: all, priority: 1}
  - {name: urgent, hosts: all, priority: 100, max_time: 2h}
jobs:
  - {id: 1, user: bo, queue: scavenger, slots: 16, req: "span[hosts=1]", time: 8h, running_on: n1, start: -5h}
  - {id: 2, user: cy, queue: scavenger, slots: 16, req: "span[hosts=1]", time: 8h, running_on: n2, start: -1h}
  - {id: 3, user: ana, queue: urgent, slots: 16, req: "span[hosts=1]", time: 1h, submit: 30m}

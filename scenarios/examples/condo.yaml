# A group owns two hosts, and others may use them until the group wants them back.
# Job 3 must give job 1 its grace time, and job 4 must wait until job 2 is no longer exempt.
# Try: why 3; why 4; why 2; run
version: 1
name: condo
policy: {preempt: queue, backfill: conservative, keep: hosts}
preemption: {requeue_delay: 2m}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
queues:
  - {name: scavenge, priority: 1, preempted: {mode: requeue, grace: 10m, exempt: 1h}}
  - {name: chem, priority: 10}
jobs:
  - {id: 1, user: bo, queue: scavenge, slots: 16, time: 8h, running_on: n1, start: -3h}
  - {id: 2, user: cy, queue: scavenge, slots: 16, time: 8h, running_on: n2, start: -20m, no_requeue: true}
  - {id: 3, user: ana, queue: chem, slots: 16, time: 2h}
  - {id: 4, user: ana, queue: chem, slots: 16, hosts: n2, time: 2h}

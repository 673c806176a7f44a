# Idle CPUs that a job cannot have: they are another user's, or reserved, or it is too late.
# Job 11 would take less time to start before the maintenance, and job 14 shares CPUs with job 3.
# Try: why 10; why 12; why 13; why 15
version: 1
name: sharing
hosts:
  - {name: "n[1-4]", slots: 16}
queues:
  - {name: private, hosts: n1, exclusive_user: true}
  - {name: batch, hosts: n2}
  - {name: interactive, hosts: n3, jobs_per_slot: 2}
  - {name: teaching, hosts: n4}
reservations:
  - {name: upgrade, hosts: n2, start: 3h, end: 5h}
  - {name: class, hosts: n4, slots: 10, end: 8h, users: flo}
jobs:
  - {id: 1, user: bo, queue: private, slots: 2, time: 4h, running_on: n1}
  - {id: 3, user: bo, queue: interactive, slots: 16, time: 6h, running_on: n3}
  - {id: 10, user: ana, queue: private, slots: 1, time: 1h}
  - {id: 11, user: ana, queue: batch, slots: 16, time: 20h, time_min: 2h}
  - {id: 12, user: cy, queue: private, slots: 1, time: 2h, deadline: 5h}
  - {id: 13, user: cy, queue: teaching, slots: 8, time: 1h}
  - {id: 14, user: di, queue: interactive, slots: 16, time: 2h}
  - {id: 15, user: ed, queue: interactive, slots: 4, time: 1h}

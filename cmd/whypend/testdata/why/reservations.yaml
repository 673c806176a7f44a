# A job's own reservation, and those of others.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
reservations:
  - {name: course, hosts: n1, start: 2h, end: 6h, users: [ana]}
  - {name: old, hosts: n1, start: -5h, end: -1h, users: [ana]}
  - {name: theirs, hosts: n2, start: -1h, end: 9h, users: [bo]}
jobs:
  - {id: 1, user: ana, reservation: course, time: 1h}
  - {id: 2, user: ana, reservation: old, time: 1h}
  - {id: 3, user: ana, reservation: corse, time: 1h}
  - {id: 4, user: ana, reservation: course, time: 8h}
  - {id: 5, user: cy, slots: 32, time: 1h}
  - {id: 6, user: cy, reservation: theirs, time: 1h}

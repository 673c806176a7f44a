policy: {backfill: greedy}
hosts: [{name: "n[1-3]", slots: 4}]
reservations:
  - {name: magnet, hosts: n1, start: 0, end: 2h, users: [ana], magnetic: true}
  - {name: flex, hosts: n2, start: 3h, end: 9h, users: [bo], flexible: true}
jobs:
  - {id: 11, user: ana, slots: 2, time: 3h, hosts: n1}
  - {id: 12, user: ana, slots: 2, time: 1h, hosts: n1}
  - {id: 13, user: bo, slots: 4, time: 4h, reservation: flex}
  - {id: 14, user: bo, slots: 4, time: 4h, reservation: flex}
  - {id: 15, user: bo, slots: 4, time: 4h, reservation: flex}

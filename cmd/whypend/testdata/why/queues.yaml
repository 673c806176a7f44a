# Each queue refuses its job in another way.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
queues:
  - {name: night, state: stopped}
  - {name: lab, users: [bo]}
  - {name: day, max_time: 4h}
  - {name: physics, accounts: [phys]}
jobs:
  - {id: 1, user: ana, queue: night, time: 8h}
  - {id: 2, user: ana, queue: lab, time: 1h}
  - {id: 3, user: ana, queue: day, time: unlimited}
  - {id: 4, user: ana, queue: physics, account: chem, time: 8h}

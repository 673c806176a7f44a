hosts: [{name: n1, slots: 64}]
limits:
  - {name: least, user: ana, per: job, min: {slots: 4}}
  - {name: running, user: bo, max_minutes: {slots: 600}}
  - {name: grant, user: cy, budget: {minutes: {slots: 1000}}}
jobs:
  - {id: 1, user: bo, slots: 4, time: 2h, running_on: n1}
  - {id: 2, user: cy, slots: 4, time: 3h, runtime: 1h, running_on: n1}
  - {id: 11, user: ana, slots: 3, time: 1h}
  - {id: 12, user: bo, slots: 4, time: 1h}
  - {id: 13, user: cy, slots: 5, time: 1h}

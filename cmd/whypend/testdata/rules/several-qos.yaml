version: 1
policy: {preempt: qos}
hosts: [{name: "n[1-4]", slots: 4}]
queues:
  - {name: plain, hosts: n1, priority: 2, qos: [normal, spot]}
  - {name: open, hosts: n2}
  - {name: capped, hosts: n3}
  - {name: low, hosts: n4}
qos: [{name: urgent, preempts: [spot]}, {name: normal}, {name: spot}]
limits: [{name: little-urgent, qos: [urgent], queue: capped, max: {slots: 1}}]
jobs:
  - {id: 1, user: bo, qos: spot, queue: plain, slots: 4, time: 2h, running_on: n1}
  - {id: 2, user: bo, qos: spot, queue: open, slots: 4, time: 2h, running_on: n2}
  - {id: 3, user: bo, qos: spot, queue: capped, slots: 4, time: 2h, running_on: n3}
  - {id: 4, user: bo, qos: spot, queue: low, slots: 4, time: 2h, running_on: n4}
  - {id: 11, user: ana, qos: "urgent,normal", queue: plain, slots: 4, time: 5h}
  - {id: 12, user: ana, qos: "urgent,normal", queue: open, slots: 4, time: 5h}
  - {id: 13, user: ana, qos: "urgent,normal", queue: capped, slots: 4, time: 5h}
  - {id: 14, user: ana, qos: "urgent,normal", queue: "plain,low", slots: 4, time: 5h}

policy: {preempt: queue}
hosts: [{name: "n[1-4]", slots: 4}]
queues:
  - {name: owner, priority: 9}
  - {name: cancel, priority: 1, preempted: {mode: cancel}}
  - {name: suspend, priority: 1, preempted: {mode: suspend}}
  - {name: grace, priority: 1, preempted: {mode: requeue, grace: 10m}}
  - {name: exempt, priority: 1, preempted: {mode: requeue, exempt: 1h}}
jobs:
  - {id: 1, queue: cancel, slots: 4, time: 9h, running_on: n1}
  - {id: 2, queue: suspend, slots: 4, time: 9h, running_on: n2}
  - {id: 3, queue: grace, slots: 4, time: 9h, running_on: n3}
  - {id: 4, queue: exempt, slots: 4, time: 9h, running_on: n4}
  - {id: 11, queue: owner, slots: 4, time: 5h, hosts: n1}
  - {id: 12, queue: owner, slots: 4, time: 5h, hosts: n2}
  - {id: 13, queue: owner, slots: 4, time: 5h, hosts: n3}
  - {id: 14, queue: owner, slots: 4, time: 5h, hosts: n4}

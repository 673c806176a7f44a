# An urgent QOS suspends ordinary jobs, which keep their memory and stop their clocks.
# Job 3 needs more memory than job 1 leaves, so it suspends job 2.
# Try: why 3; step; why 2; run
version: 1
name: suspend
policy: {preempt: qos}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
qos:
  - {name: normal, preempted: {mode: suspend}}
  - {name: urgent, preempts: normal}
jobs:
  - {id: 1, user: bo, qos: normal, slots: 16, mem: 48G, time: 8h, running_on: n1, start: -1h}
  - {id: 2, user: cy, qos: normal, slots: 16, mem: 16G, time: 8h, running_on: n2, start: -1h}
  - {id: 3, user: ana, qos: urgent, slots: 4, mem: 32G, time: 2h}

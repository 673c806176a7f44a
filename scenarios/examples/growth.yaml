# Two jobs each wait to grow into memory that the other holds.
# Both fit at first, and neither can have 24G more. With on_full: preempt the
# later one is requeued, and both finish.
# Try: run until 3h; why 1; report; rewind; modify resource mem on_full=preempt; run
version: 1
name: growth
resources:
  - {name: mem, on_full: wait}
hosts:
  - {name: n1, slots: 8, mem: 96G}
jobs:
  - {id: 1, user: ana, req: "rusage[mem=40G/host]", time: 4h, grow: [{after: 1h, mem: 24G}]}
  - {id: 2, user: bo, req: "rusage[mem=40G/host]", time: 4h, grow: [{after: 1h, mem: 24G}], submit: 10m}

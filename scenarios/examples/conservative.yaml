# Conservative backfill protects every waiting job; easy protects only the first.
# Job 4 fits the idle host and would not delay job 2, so easy starts it. It
# would delay job 3, which conservative backfill has promised all four hosts.
# Try: why 4; whatif 'set backfill easy'
version: 1
name: conservative
policy: {order: fcfs, backfill: conservative}
hosts:
  - {name: "n[1-4]", slots: 8, mem: 32G}
jobs:
  - {id: 1, user: bo, slots: 24, time: 2h, running_on: "n[1-3]", start: -1h}
  - {id: 2, user: cy, slots: 16, req: "span[ptile=8]", time: 1h, submit: -30m}
  - {id: 3, user: di, slots: 32, req: "span[ptile=8]", time: 1h, submit: -20m}
  - {id: 4, user: ana, slots: 8, req: "span[hosts=1]", time: 6h, submit: -10m}

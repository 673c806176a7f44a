# A newcomer's job goes ahead of older ones whose owner has used the cluster all week.
# The two accounts have equal shares, and physics has far more past usage.
# Try: why 2; run; jobs; rewind; set order fcfs; why 4
version: 1
name: fairshare
policy: {order: fairshare, half_life: 7d}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
accounts:
  - {name: physics, shares: 1}
  - {name: biology, shares: 1}
users:
  - {name: bo, account: physics}
  - {name: ana, account: biology}
usage:
  - {user: bo, account: physics, slot_seconds: 15000000}
jobs:
  - {id: 1, user: bo, slots: 32, time: 4h, running_on: "n[1-2]", start: -3h}
  - {id: 2, user: bo, slots: 32, req: "span[ptile=16]", time: 4h, submit: -3h}
  - {id: 3, user: bo, slots: 32, req: "span[ptile=16]", time: 4h, submit: -3h}
  - {id: 4, user: ana, slots: 32, req: "span[ptile=16]", time: 2h, submit: -5m}

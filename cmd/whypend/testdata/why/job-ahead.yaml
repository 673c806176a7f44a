# A job ahead is about to take the free host and the licences.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
resources:
  - {name: ansys, shared: 2}
jobs:
  - {id: 1, user: bo, slots: 16, time: 3h, running_on: n1}
  - {id: 2, user: cy, slots: 16, time: 1h, req: "rusage[ansys=2]"}
  - {id: 3, user: ana, slots: 4, time: 10m}
  - {id: 4, user: ana, slots: 4, time: 10m, req: "rusage[ansys=1]"}

# An idle cluster will not start a job whose time limit runs into maintenance.
# Job 1 really takes 3h, but the scheduler knows only its limit of a day.
# Try: why 1; reservations; modify job 1 time=4h; why 1
version: 1
name: maintenance
hosts:
  - {name: "n[1-4]", slots: 32, mem: 128G}
reservations:
  - {name: firmware, hosts: all, start: 6h, end: 10h}
jobs:
  - {id: 1, user: ana, slots: 32, req: "span[hosts=1]", time: 1d, runtime: 3h}
  - {id: 2, user: bo, slots: 32, req: "span[hosts=1]", time: 5h}

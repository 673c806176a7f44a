# One job's decision hangs: how to find the worker, session and job that are stuck.
# Job 3 arrives in 10m and its decision never returns. The prompt stays alive.
# Try: run, then Ctrl-C; inspect; pool dump; stacks
version: 1
name: stuck-worker
hosts:
  - {name: "n[1-4]", slots: 8, mem: 32G}
jobs:
  - {id: 1, user: ana, slots: 8, time: 1h}
  - {id: 2, user: bo, slots: 8, time: 1h}
  - {id: 3, user: cy, slots: 8, time: 1h, submit: 10m, fault: hang}
  - {id: 4, user: di, slots: 8, time: 1h, submit: 20m}

# Priorities move with age and fair share, as under Slurm's multifactor plugin.
# ana's jobs lead the line until the first of them is charged to her, and bo's older job passes the rest.
# Try: priority 2; run; jobs; rewind; set weight_fairshare 0; why 2
version: 1
name: multifactor
policy: {backfill: conservative, weight_fairshare: 10000, weight_age: 2400, max_age: 1d, weight_qos: 8000, bf_max_job_user: 2}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
qos:
  - {name: express, priority: 10}
usage:
  - {user: bo, slot_seconds: 100000}
jobs:
  - {id: 1, user: cy, slots: 24, time: 4h, running_on: "n[1-2]", start: -3h}
  - {id: 2, user: bo, slots: 32, time: 2h, submit: -3h}
  - {id: 3, user: ana, slots: 32, time: 4h, submit: -5m}
  - {id: 4, user: ana, slots: 32, time: 4h, submit: -5m}
  - {id: 5, user: ana, slots: 4, time: 30m, submit: -5m}

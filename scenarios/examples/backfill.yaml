# A short job jumps the queue because it ends before a wide job's promised start.
# Job 2 needs all four hosts and is promised them in 2h. Job 3 would still be
# running then, so it waits beside idle hosts; job 4 would not, so it starts.
# Try: why 3; step; jobs; set backfill greedy; why 3
version: 1
name: backfill
policy: {order: fcfs, backfill: easy}
hosts:
  - {name: "n[1-4]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: bo, slots: 32, time: 3h, running_on: "n[1-2]", start: -1h}
  - {id: 2, user: cy, slots: 64, req: "span[ptile=16]", time: 4h, submit: -30m}
  - {id: 3, user: ana, slots: 16, req: "span[hosts=1]", time: 5h, submit: -20m}
  - {id: 4, user: di, slots: 16, req: "span[hosts=1]", time: 90m, submit: -10m}

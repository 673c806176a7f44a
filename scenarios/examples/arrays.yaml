# An array's throttle holds its elements back on a nearly idle cluster.
# Three of the ten elements run at a time, so the last starts in the fourth round.
# Try: step; why 20_10; whatif 'modify job 20 throttle=5'
version: 1
name: arrays
hosts:
  - {name: "n[1-4]", slots: 16, mem: 64G}
jobs:
  - {id: 20, user: ana, name: scan, array: "1-10%3", slots: 4, req: "rusage[mem=8G/host] span[hosts=1]", time: 1h}
  - {id: 21, user: ana, name: merge, time: 15m, after: "ok:20"}

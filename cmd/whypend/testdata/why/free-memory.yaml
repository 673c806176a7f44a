# Requests that test free memory, or want all of it. Job 5 matches only a busy host, and job 6 waits for it.
version: 1
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G}
jobs:
  - {id: 1, user: bo, slots: 2, mem: 60G, time: 3h, running_on: "n[1-2]"}
  - {id: 2, user: ana, bsub: "-R 'select[mem>32G]' -W 60"}
  - {id: 3, user: ana, req: "rusage[mem=all] span[hosts=1]", time: 1h}
  - {id: 4, user: ana, bsub: "-R 'select[mem>320G]' -W 60"}
  - {id: 5, user: ana, req: "select[mem<1G]", time: 1h}
  - {id: 6, user: ana, after: "ok:5", time: 1h}

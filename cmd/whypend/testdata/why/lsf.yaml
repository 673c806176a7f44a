# A saved LSF capture. Jobs 11 to 16 each call for another bmod line.
version: 1
origin: {scheduler: lsf}
policy: {backfill: greedy}
hosts:
  - {name: "n[1-2]", slots: 16, mem: 64G, gpu: 4}
  - {name: n3, slots: 16, mem: 64G, state: drain, attrs: {avx: true}}
queues:
  - {name: normal, max_time: 12h}
  - {name: night, state: stopped}
jobs:
  - {id: 1, user: bo, slots: 20, req: "rusage[gpu=2/host]", time: 3h, submit: -1h, start: -1h, running_on: "n[1-2]"}
  - {id: 11, user: ana, bsub: "-n 8,12 -R 'span[hosts=1]' -W 60", submit: -9m, notes: {reason: Not enough job slots}}
  - {id: 12, user: ana, bsub: "-gpu num=4 -W 60", submit: -9m}
  - {id: 13, user: ana, bsub: "-R 'select[avx] rusage[mem=8G]' -W 60", submit: -9m}
  - {id: 14, user: ana, bsub: "-q night -W 60", submit: -9m}
  - {id: 15, user: ana, bsub: "-W 24:00", after: "ok:1", submit: -9m}
  - {id: 16, user: ana, bsub: "-H -x -W 60", submit: -9m}

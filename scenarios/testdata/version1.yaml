version: 1
name: every-key
origin: {scheduler: slurm, epoch: "2026-03-01T08:00:00", gaps: ["no licences were listed, so none is counted"]}
settled: true
policy: {order: fairshare, backfill: conservative, pick: slurm, preempt: requeue, keep: hosts, depth: all, half_life: 14d}
lsf: {unit: GB, reserve: task}
resources:
  - {name: gpu.a100, part_of: gpu}
  - {name: solver, shared: 4, unlisted: 1}
  - {name: scratch, size: true, cache: true, spill: disk, on_full: preempt}
  - {name: disk, size: true, cache: true}
  - {name: weight}
hosts:
  - {name: "g[01-02]", slots: 32, mem: 256G, gpu: 4, gpu.a100: 4, scratch: 2T, disk: 8T, threads: 2, attrs: {model: a100, ib: true, gen: 2.5, vram: 80G, tag: {text: "32gb"}}, weight: 10}
  - {name: c1, slots: 16, mem: 15867M, amounts: {weight: 3}, state: drain, reason: "bad fan", unlisted: {slots: 2}, oversubscribed: true}
accounts:
  - {name: science, shares: 3}
  - {name: physics, parent: science, users: [ana, bo]}
users:
  - {name: cy, account: science, qos: normal, shares: 2}
queues:
  - {name: gpu, hosts: "g[01-02]", priority: 10, max_time: 2d, min_hosts: 1, max_hosts: 2, users: ["~eve"], accounts: [science], qos: [normal], defaults: {time: 1h, req: "rusage[mem=1G/slot]", cpus_per_gpu: 4, mem_per_gpu: 16G}, max_mem_per_cpu: 8G}
  - {name: idle, state: stopped, exclusive: true}
limits:
  - {name: each, per: "user,host", user: [ana], account: [physics], queue: [gpu], qos: [normal], hosts: g01, max: {gpu: 2, mem: 128G}}
  - {name: long, per: job, max: {hosts: 2, time: 1d}}
  - {name: total, max: {jobs: 100}, unlisted: {jobs: 3}}
reservations:
  - {name: course, hosts: g02, start: 6h, end: 10h, every: 7d, users: [ana], accounts: [physics]}
usage:
  - {user: ana, account: physics, slot_seconds: 86400}
caches:
  - {key: genome, host: g01, resource: scratch, units: 600G, used: -3h}
jobs:
  - {id: 1, user: bo, slots: 2, time: 2h, fails: true, running_on: {c1: 2}, start: -5h, end: -4h, submit: -6h}
  - {id: 2, user: ana, name: train, account: physics, qos: normal, slots: 4, req: "rusage[mem=8G/host,gpu.a100=1/host]", time: 8h, runtime: 6h, cache_key: images, grow: [{after: 30m, mem: 8G}], running_on: {g01: {slots: 4, mem: 16G, gpu: 1, gpu.a100: 1}}, start: -1h, grown: 1, stopped: 5m}
  - {id: 3, user: ana, queue: "gpu,idle", array: "1-9:2", throttle: 2, slots: "2-8", time: unlimited, priority: -5, hosts: g02, exclusive: true, reservation: course, begin: 1h, hold: true, after: "ok:2?notok:1", fault: scan, submit: -10m, notes: {reason: JobHeldUser, estimate: 0s, real_start: 2h, unmodelled: ["--switches=1"], defaults: ["time: 1h, from the queue"]}}
  - {id: 4, user: bo, cancelled: true}
  - {id: 5, user: bo, requeued: {at_head: true, progress: 20m, stuck: 1}}

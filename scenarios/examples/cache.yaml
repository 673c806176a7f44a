# A job goes to the host that still has its data, and a later one evicts that data.
# Job 2 leaves the genome on n2, so job 3 goes there although n1 is listed
# first. Job 4 needs more than the cache leaves; what it evicts spills to disk.
# Try: trace on job 3 4; run; report
version: 1
name: cache
resources:
  - {name: scratch, cache: true, spill: disk}
  - {name: disk, cache: true}
hosts:
  - {name: "n[1-2]", slots: 8, mem: 64G, scratch: 1T, disk: 4T}
jobs:
  - {id: 1, user: bo, slots: 8, req: "span[hosts=1]", time: 1h}
  - {id: 2, user: ana, slots: 8, req: "rusage[scratch=600G/host] span[hosts=1]", time: 1h, cache_key: genome}
  - {id: 3, user: ana, slots: 8, req: "rusage[scratch=600G/host] span[hosts=1]", time: 1h, cache_key: genome, submit: 2h}
  - {id: 4, user: cy, slots: 8, req: "rusage[scratch=800G/host] span[hosts=1]", time: 1h, cache_key: images, hosts: n2, submit: 4h}

# The same request said three ways: scenario keys, sbatch options and bsub options.
# All compile to one form of requirement, so the allocator treats them alike.
# Try: job 1; job 2; job 3; step; why 3
version: 1
name: sbatch
hosts:
  - {name: "n[1-4]", slots: 8, mem: 64G}
jobs:
  - {id: 1, user: ana, slots: 16, req: "rusage[mem=32G/host] span[ptile=8]", time: 2h}
  - {id: 2, user: bo, sbatch: "-N2 --ntasks-per-node=8 --mem=32G -t 2:00:00"}
  - {id: 3, user: cy, bsub: "-n 16 -R 'rusage[mem=32G] span[ptile=8]' -W 2:00"}
